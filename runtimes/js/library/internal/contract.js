// Chooses the export that is the function. Under Fission's contract, also calls it and sends its result.
"use strict";

const native = require("./native.js");

/** @type {Function} */
let handler;
let takesCallback = false;
/** Used instead of `handler` under the Workers contract. @type {import("./worker.js").Worker | undefined} */
let worker;
/** The head of the latest request. */
let latestHead = "";

/**
 * One request. Its head has one item on each line: the method, the URL, then alternating header names and values.
 * @typedef {object} Exchange
 * @property {number} id
 * @property {string} head
 * @property {Uint8Array<ArrayBuffer>} [bytes] its body, once that has been read
 * @property {string} [json] its body, if that is small and said to be JSON
 * @property {any} [body] that body, parsed
 * @property {import("../express/response.js")} [response]
 */

/** The exchange that `dispatch` last returned a promise for. @type {Exchange} */
let latest;

/** The function's argument. Most functions never read it, so its parts are created on first use. */
class Context {
  #exchange;
  /**
   * Kept here because it refers to the exchange, and only the garbage collector could free a cycle.
   * @type {import("../express/request.js") | undefined}
   */
  #request;

  /** @param {Exchange} exchange */
  constructor(exchange) {
    this.#exchange = exchange;
  }

  get request() {
    return (this.#request ??= new (Request ??= require("../express/request.js"))(this.#exchange));
  }

  get response() {
    return (this.#exchange.response ??= new (require("../express/response.js"))(this.#exchange.id, this));
  }
}

/** @type {typeof import("../express/request.js")} */
let Request;
/** @type {typeof import("../express/body.js").parse} */
let parseBody;

function loadAhead() {
  if (worker) return;
  require("../express/body.js");
  require("../express/request.js");
  require("../express/response.js");
  require("./headers.js");
}

/**
 * @param {Exchange} exchange
 * @param {any} status
 * @param {any} body
 * @param {any} headers
 */
function send(exchange, status, body, headers) {
  if (!status) return;
  if (!headers && !exchange.response && typeof status === "number") {
    if (typeof body === "string") return native.respondPlainly(exchange.id, status, false, body);
    if (body?.constructor === Object || Array.isArray(body)) return native.respondPlainly(exchange.id, status, true, JSON.stringify(body));
  }
  new Context(exchange).response.set(headers ?? {}).status(status).send(body);
}

/**
 * @param {any} result
 * @param {Exchange} exchange
 */
function conclude(result, exchange = latest) {
  if (result === undefined || result === null) {
    if (!exchange.response) native.fail(exchange.id, `the function returned ${result}; return { status, body }`);
  } else if (result[Symbol.toStringTag] === "Response") {
    sendResponse(exchange.id, result);
  } else if (!result.status && result.statusCode && !exchange.response) {
    native.fail(exchange.id, "the function returned { statusCode }, as for AWS Lambda; return { status, body }");
  } else {
    send(exchange, result.status, result.body, result.headers);
  }
}

/**
 * @param {number} id
 * @param {any} response
 */
function sendResponse(id, response) {
  require("./worker.js").send(id, response)?.catch((error) => fail(id, error));
}

/**
 * Calls the function. If that returns a promise, so does this; `conclude` or `follow` must be called next.
 * It makes no closure, since that would slow every call.
 * @param {number} id
 * @param {string} head
 * @param {string | undefined} bodyType
 * @param {string | undefined} json
 */
function dispatch(id, head, bodyType, json) {
  latestHead = head;
  if (worker) return callWorker(worker, id, head, bodyType !== undefined);
  const exchange = { id, head, json };
  if (bodyType) {
    const refusal = (parseBody ??= require("../express/body.js").parse)(exchange, bodyType);
    if (refusal) return native.respond(id, refusal.status, ["content-type", "text/plain; charset=utf-8"], refusal.message);
  }
  if (takesCallback) return callWithCallback(exchange);
  const result = handler(new Context(exchange));
  if (typeof result?.then !== "function") return conclude(result, exchange);
  latest = exchange;
  return result;
}

/**
 * @param {import("./worker.js").Worker} target
 * @param {number} id
 * @param {string} head
 * @param {boolean} hasBody
 */
function callWorker(target, id, head, hasBody) {
  require("./worker.js").serve(target, id, head, hasBody).catch((error) => fail(id, error));
}

/** @param {Exchange} exchange */
function callWithCallback(exchange) {
  /** @type {(status: any, body: any, headers: any) => void} */
  const callback = (status, body, headers) => send(exchange, status, body, headers);
  handler(new Context(exchange), callback)?.catch?.((/** @type {unknown} */ error) => fail(exchange.id, error));
}

/** @param {PromiseLike<unknown>} result */
function follow(result) {
  const exchange = latest;
  /** @param {unknown} value */
  const fulfilled = (value) => {
    try {
      conclude(value, exchange);
    } catch (error) {
      fail(exchange.id, error);
    }
  };
  result.then(fulfilled, (/** @type {unknown} */ error) => fail(exchange.id, error));
}

/**
 * Selects the function from a module's exports. Returns an error message if there is none.
 * @param {any} exports
 * @param {string[]} names
 */
function adopt(exports, names) {
  // An ES module, or CommonJS that was compiled from one, has its default under that name.
  const byDefault = typeof exports === "function" ? exports : exports?.default;
  const found = names.map((name) => (name === "default" ? byDefault : (exports?.[name] ?? byDefault?.[name])));
  handler = found.find((candidate) => typeof candidate === "function");
  takesCallback = handler?.length > 1;
  // Most handlers need no closer look. Only a class has a prototype that cannot be replaced.
  const isDoubtful = handler && (takesCallback || Object.getOwnPropertyDescriptor(handler, "prototype")?.writable === false);
  const refusal = isDoubtful && require("./foreign-handlers.js")(handler);
  if (handler && !refusal) return undefined;
  const candidates = handler ? [handler] : [...found, names.includes("default") && exports];
  worker = candidates.find((candidate) => typeof candidate?.fetch === "function") ?? candidates.find((candidate) => typeof candidate?.scheduled === "function");
  if (worker) return void require("./worker.js");
  const foreign = refusal || [...candidates, exports].map(require("./foreign-handlers.js")).find(Boolean);
  if (foreign) return foreign;

  const functions = Object.keys(exports ?? {}).filter((name) => typeof exports[name] === "function");
  const wanted = names[0] === "default" ? "the file's default export is not a function" : `the file exports no function named ${names[0]}`;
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
  const hint = takesCallback && !worker && thrown instanceof TypeError ? "; note that it is called with (context, callback), not (req, res)" : "";
  native.fail(id, `the function threw ${description.split("\n", 2).join(" ").replace(/ +at /, " at ")}${hint}`);
}

/**
 * Gives an event to the function's own listeners on `process`, and returns whether there are any.
 * @param {string} event
 * @param {unknown[]} values
 */
const isHeard = (event, ...values) => Object.hasOwn(process, "_events") && Reflect.apply(process.emit, process, [event, ...values]);

/**
 * Handles an exception from a timer or another callback.
 * @param {number} id
 * @param {unknown} thrown
 */
function uncaughtException(id, thrown) {
  try {
    if (!isHeard("uncaughtException", thrown, "uncaughtException")) fail(id, thrown);
  } catch (error) {
    fail(id, error);
  }
}

/** @param {unknown} reason @param {unknown} promise */
function unhandledRejection(reason, promise) {
  if (isHeard("unhandledRejection", reason, promise) || isHeard("uncaughtException", reason, "unhandledRejection")) return;
  native.print(2, `Unhandled rejection: ${describe(reason)}\n`);
}

/** Returns the Host header of the request that is being served. */
const incomingHost = () => latestHead.split("\n", 4)[3];

module.exports = { adopt, conclude, describe, dispatch, fail, follow, incomingHost, loadAhead, uncaughtException, unhandledRejection };
