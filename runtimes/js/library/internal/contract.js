// Passes requests to the function. Under Fission's contract, also calls it and sends its result. entry/ has the other forms.
"use strict";

const native = require("./native.js");

/** @type {Function} */
let handler;
let takesCallback = false;
/** Used instead of `handler` under any other contract. @type {Form | undefined} */
let form;

/**
 * What the function has done while it loads. `failure` holds its first uncaught error or unhandled rejection.
 * @type {{ hasHttp?: boolean, hasListened?: boolean, failure?: { error: unknown }, onFailure?: () => void, isOver?: boolean,
 *   withdrawPort?: () => void, stopOfferingPort?: () => void }}
 */
const loading = {};

/**
 * A way to answer requests.
 * @typedef {object} Form
 * @property {(exchange: Exchange, bodyType: string | undefined) => any} serve returns what `dispatch` does
 * @property {(exchange: Exchange) => void} [upgrade] takes a WebSocket's handshake; the host refuses them if there is none
 * @property {number} [defaultRequests] how many requests an instance takes at once unless the user says, if more than one
 * @property {boolean} [streamsBodies] if not, a concurrent instance receives all of a body before it calls `serve`
 * @property {string} [advice] what to do about a request that was left unanswered
 * @property {string} [hint] for a TypeError, which may mean that the function was taken for the wrong form
 * @property {() => void} [loadAhead]
 */

/**
 * One request. Its head has one item on each line: the method, the URL, then alternating header names and values.
 * @typedef {object} Exchange
 * @property {number} id
 * @property {string} head
 * @property {Uint8Array<ArrayBuffer>} [bytes] its body, once that has been read
 * @property {Uint8Array<ArrayBuffer> | null} [peeked] the start of its body, if only that has been read
 * @property {string} [json] its body, if that is small and said to be JSON
 * @property {any} [body] that body, parsed
 * @property {import("../express/response.js")} [response]
 */

/** The exchange that `dispatch` last returned a promise for. It is used before another can begin. @type {Exchange} */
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
  if (form) return form.loadAhead?.();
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
  } else if (result[Symbol.toStringTag] === "Response" || typeof result.arrayBuffer === "function") {
    sendResponse(exchange.id, result);
  } else if (!result.status && result.statusCode && !exchange.response) {
    native.fail(exchange.id, "the function returned { statusCode }, as for AWS Lambda; return { status, body }, or set --signature lambda");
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
  const exchange = { id, head, json };
  if (form) return form.serve(exchange, bodyType);
  if (bodyType && !acceptBody(exchange, bodyType)) return undefined;
  if (takesCallback) return callWithCallback(exchange, handler);
  const result = handler(new Context(exchange));
  if (typeof result?.then !== "function") return conclude(result, exchange);
  latest = exchange;
  return result;
}

/** Passes on a WebSocket's handshake. @param {number} id @param {string} head */
const upgrade = (id, head) => void form?.upgrade?.({ id, head });

/** What src/concurrent/mod.rs needs to know of the form. */
const abilities = () => [form?.defaultRequests ?? 1, Boolean(form?.upgrade), Boolean(form?.streamsBodies)];

/**
 * Parses the body. If it is bad, this answers the request and returns false.
 * @param {Exchange} exchange
 * @param {string} bodyType
 */
function acceptBody(exchange, bodyType) {
  const refusal = (parseBody ??= require("../express/body.js").parse)(exchange, bodyType);
  if (refusal) native.respond(exchange.id, refusal.status, ["content-type", "text/plain; charset=utf-8"], refusal.message);
  return !refusal;
}

/** @param {Exchange} exchange @param {Function} called */
function callWithCallback(exchange, called) {
  /** @type {(status: any, body: any, headers: any) => void} */
  const callback = (status, body, headers) => send(exchange, status, body, headers);
  called(new Context(exchange), callback)?.catch?.((/** @type {unknown} */ error) => fail(exchange.id, error));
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
 * Sets what answers requests, and ends loading.
 * @param {Function | Form} chosen a function is called under Fission's contract
 * @returns {undefined}
 */
function use(chosen, isServer = false) {
  if (typeof chosen === "function") takesCallback = (handler = chosen).length > 1;
  form = typeof chosen === "function" ? undefined : chosen;
  loading.stopOfferingPort?.();
  if (!isServer) loading.withdrawPort?.();
  loading.isOver = true;
}

/** Prepares for a file that seems to start a server. */
const expectServer = () => require("../entry/port.js").setPort();

/**
 * Selects the function from a module's exports. Returns an error message if there is none, or a promise of either outcome.
 * @param {any} exports
 * @param {string[]} names
 * @param {string} [signature]
 * @param {"main" | "start"} [next] what the loader tries after a refusal
 * @param {boolean} [mentionsListen] whether the file's source seems to call `listen`
 */
function adopt(exports, names, signature, next, mentionsListen) {
  // An ES module, or CommonJS that was compiled from one, has its default under that name.
  const byDefault = typeof exports === "function" ? exports : exports?.default;
  const found = names.map((name) => (name === "default" ? byDefault : (exports?.[name] ?? byDefault?.[name])));
  const first = found[0] ?? exports;
  // Most exports need no closer look.
  if (!signature && !loading.hasListened) {
    if (first === found[0] && !mentionsListen && !next && isPlain(first) && !names[0].endsWith("andler")) return use(first);
    if (names.length === 1 && first === byDefault && typeof first === "object" && typeof first?.fetch === "function") return use(require("./worker.js").formOf(first));
  }
  return require("../entry/recognize.js")({ exports, names, found, signature, next, mentionsListen });
}

/**
 * Only a class has a prototype that cannot be replaced. The words are how other forms name their one parameter.
 * @param {any} value
 */
function isPlain(value) {
  if (typeof value !== "function" || value.length > 1 || value.fetch || value.use) return false;
  const source = Function.prototype.toString.call(value);
  return Object.getOwnPropertyDescriptor(value, "prototype")?.writable !== false && !source.includes("event") && !source.includes("fastify") && !/^[^)=]*\b(?:ws|(?:web)?socket|conn(?:ection)?)\b/i.test(source);
}

/** Ends the wait that `adopt` began, when the program has nothing left to do. */
const stalled = () => require("../entry/listening.js").stalled();

/** Says what to do about a request that the function has left unanswered. */
const unanswered = () => `the function ended without finishing its response; ${form?.advice ?? "return { status, body }, or call the callback if it takes two parameters, or end context.response"}`;

/** @param {unknown} error */
function noteFailure(error) {
  if (loading.isOver) return;
  loading.failure ??= { error };
  loading.onFailure?.();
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
  noteFailure(thrown);
  const guess = form ? form.hint : takesCallback && "(context, callback), not (req, res)";
  const hint = guess && thrown instanceof TypeError ? `; note that it is called with ${guess}, which --signature can change` : "";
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

/** Returns whether the function has a listener for it. @param {unknown} reason @param {unknown} promise */
function unhandledRejection(reason, promise) {
  if (isHeard("unhandledRejection", reason, promise) || isHeard("uncaughtException", reason, "unhandledRejection")) return true;
  native.print(2, `Unhandled rejection: ${describe(reason)}\n`);
  noteFailure(reason);
  return false;
}

/** Returns the Host header of the request that is being served. */
const incomingHost = () => native.group("context").head()?.split("\n", 4)[3];

module.exports = {
  Context,
  abilities,
  acceptBody,
  adopt,
  callWithCallback,
  conclude,
  describe,
  dispatch,
  expectServer,
  fail,
  follow,
  incomingHost,
  loadAhead,
  loading,
  send,
  stalled,
  unanswered,
  uncaughtException,
  unhandledRejection,
  upgrade,
  use,
};
