// Which export is the function; and under Fission's contract, how it is called and what its result means.
"use strict";

const native = require("./native.js");

/** @type {Function} */
let handler;
/** In its place, under the Workers contract. @type {{ fetch: Function } | undefined} */
let worker;

/** What a function gets. Most never look at it, so its parts are made when they are asked for. */
class Context {
  #head;
  /** @type {import("../express/request.js") | undefined} */
  #request;
  /** @type {import("../express/response.js") | undefined} */
  #response;

  /** @param {import("../express/request.js").Head} head */
  constructor(head) {
    this.#head = head;
  }

  get request() {
    return (this.#request ??= new (require("../express/request.js"))(this.#head));
  }

  get response() {
    return (this.#response ??= new (require("../express/response.js"))(this.#head.id, this));
  }

  /** @param {Context} context */
  static usedResponse(context) {
    return context.#response;
  }
}

/**
 * @param {Context} context
 * @param {number} id
 * @param {any} status
 * @param {any} body
 * @param {any} headers
 */
function send(context, id, status, body, headers) {
  if (!status) return;
  if (!headers && !Context.usedResponse(context) && typeof status === "number") {
    if (typeof body === "string") return native.respond(id, status, ["content-type", "text/html; charset=utf-8"], body);
    if (body?.constructor === Object || Array.isArray(body)) {
      return native.respond(id, status, ["content-type", "application/json; charset=utf-8"], JSON.stringify(body));
    }
  }
  context.response.set(headers ?? {}).status(status).send(body);
}

/**
 * @param {Context} context
 * @param {number} id
 * @param {any} result
 */
function settle(context, id, result) {
  if (result?.[Symbol.toStringTag] === "Response") return void require("./worker.js").send(id, result)?.catch((error) => fail(id, error));
  if (result !== undefined && result !== null) return send(context, id, result.status, result.body, result.headers);
  if (!Context.usedResponse(context)) native.fail(id, `it returned ${result}; return { status, body }`);
}

/**
 * @param {number} id
 * @param {string} method
 * @param {string} url
 * @param {string} headers
 * @param {boolean} hasBody
 */
function dispatch(id, method, url, headers, hasBody) {
  if (worker) return void require("./worker.js").serve(worker, { id, method, url, headers }, hasBody).catch((error) => fail(id, error));
  const context = new Context({ id, method, url, headers });
  const refusal = hasBody && require("../express/body.js").parse(context.request);
  if (refusal) return native.respond(id, refusal.status, ["content-type", "text/plain; charset=utf-8"], refusal.message);

  if (handler.length > 1) {
    /** @type {(status: any, body: any, headers: any) => void} */
    const callback = (status, body, headers) => send(context, id, status, body, headers);
    return void handler(context, callback)?.catch?.((/** @type {unknown} */ error) => fail(id, error));
  }
  const result = handler(context);
  if (typeof result?.then !== "function") return settle(context, id, result);
  /** @param {unknown} value */
  const fulfilled = (value) => {
    try {
      settle(context, id, value);
    } catch (error) {
      fail(id, error);
    }
  };
  result.then(fulfilled, (/** @type {unknown} */ error) => fail(id, error));
}

/**
 * Takes the function from a module's exports, or says why not.
 * @param {any} exports
 * @param {string[]} names
 */
function adopt(exports, names) {
  // An ES module, or CommonJS that was compiled from one, has its default under that name.
  const byDefault = typeof exports === "function" ? exports : exports?.default;
  const found = names.map((name) => (name === "default" ? byDefault : (exports?.[name] ?? byDefault?.[name])));
  handler = found.find((candidate) => typeof candidate === "function");
  if (handler) return undefined;
  worker = [...found, names.includes("default") && exports].find((candidate) => typeof candidate?.fetch === "function");
  if (worker) return void require("./worker.js");

  const functions = Object.keys(exports ?? {}).filter((name) => typeof exports[name] === "function");
  const wanted = names[0] === "default" ? "its default export is not a function" : `it exports no function named ${names[0]}`;
  const fix = functions.length
    ? `choose one with --entrypoint FILE.EXPORT, from: ${functions.join(", ")}`
    : "write `export default function …` or `module.exports = function …`, or name another file with --entrypoint";
  return `the entry point is missing: ${wanted}; ${fix}`;
}

/** @param {any} thrown */
function describe(thrown) {
  if (!(thrown instanceof Error)) return `Uncaught ${require("./inspect.js").inspect(thrown)}`;
  const frames = String(thrown.stack).match(/\n {4}at .*/g) ?? [];
  return Error.prototype.toString.call(thrown) + frames.join("");
}

/**
 * @param {number} id
 * @param {any} thrown
 */
function fail(id, thrown) {
  const description = describe(thrown);
  const cause = thrown?.cause === undefined ? "" : `\nCaused by: ${describe(thrown.cause)}`;
  native.print(2, `${description}${cause}\n`);
  native.fail(id, `it threw ${description.split("\n", 2).join(" ").replace(/ +at /, " at ")}`);
}

/** @param {unknown} reason */
function unhandledRejection(reason) {
  native.print(2, `Unhandled rejection: ${describe(reason)}\n`);
}

module.exports = { adopt, describe, dispatch, fail, unhandledRejection };
