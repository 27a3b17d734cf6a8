// Calls a `(req, res)` handler with Node's objects, and the helpers that Vercel and Google Cloud add to them. The helpers
// are on subclasses, so Express replaces them with its own if the handler passes the request on.
"use strict";

const ExpressRequest = require("../express/request.js");
const ExpressResponse = require("../express/response.js");
const { abandon, receive } = require("../http/incoming.js");
const { IncomingMessage, setDefaults } = require("../http/messages.js");
const { ServerResponse } = require("../http/server-response.js");

/** @typedef {import("../internal/contract.js").Exchange} Exchange */

/** @type {any} */
const EXCHANGE = Symbol("exchange");

const bodies = () => require("../express/body.js");

/** @param {string} text */
function decoded(text) {
  try {
    return decodeURIComponent(text);
  } catch {
    return text;
  }
}

/**
 * The first cookie of each name counts.
 * @param {string} header
 */
function parseCookies(header) {
  const cookies = new Map();
  for (const pair of header.split(";")) {
    const split = pair.indexOf("=");
    const name = pair.slice(0, split).trim();
    if (split > 0 && !cookies.has(name)) cookies.set(name, decoded(pair.slice(split + 1).trim().replace(/^"(.*)"$/, "$1")));
  }
  return Object.fromEntries(cookies);
}

/** Each is worked out when it is first read. @type {Record<string, (request: any) => unknown>} */
const LAZY_FIELDS = {
  originalUrl: (request) => request.url,
  params: () => ({}),
  query: ({ url }) => (url.includes("?") ? bodies().parseForm(url.slice(url.indexOf("?") + 1), {}) : {}),
  cookies: ({ headers }) => parseCookies(String(headers.cookie ?? "")),
  // A body that the handler has begun to read itself is its own.
  rawBody: (request) => (request._consuming ? undefined : bodies().bufferOf(request[EXCHANGE])),
  body(request) {
    const { headers, [EXCHANGE]: exchange } = request;
    if (request._consuming || !headers["content-type"] || (request.complete && !exchange.bytes)) return undefined;
    const refusal = bodies().parse(exchange, headers["content-type"]);
    if (refusal) throw Object.assign(new Error(refusal.message.trim()), { statusCode: refusal.status, [EXCHANGE]: exchange });
    return exchange.body;
  },
};

class Request extends IncomingMessage {}

class Response extends ServerResponse {
  /** @type {object} */
  get locals() {
    return (this.locals = {});
  }

  set locals(locals) {
    setDefaults(this, { locals });
  }
}

/**
 * @param {object} prototype
 * @param {string} name
 * @param {(this: any) => unknown} get
 */
function defineReplaceable(prototype, name, get) {
  /** @this {object} @param {unknown} value */
  function set(value) {
    Object.defineProperty(this, name, { value, writable: true, configurable: true, enumerable: true });
  }
  Object.defineProperty(prototype, name, { configurable: true, get, set });
}

for (const [name, make] of Object.entries(LAZY_FIELDS)) {
  defineReplaceable(Request.prototype, name, function () {
    return (this[name] = make(this));
  });
}
for (const name of ["path", "hostname", "ip", "protocol", "secure", "xhr", "get", "header", "is", "accepts"]) {
  defineReplaceable(Request.prototype, name, function () {
    return Reflect.get(ExpressRequest.prototype, name, this);
  });
}
const methods = Object.getOwnPropertyNames(ExpressResponse.prototype);
for (const name of methods.slice(methods.indexOf("status"), methods.indexOf("send") + 1)) Response.prototype[name] = Reflect.get(ExpressResponse.prototype, name);

/**
 * Returns the response, whose `req` is the request.
 * @param {Exchange} exchange
 * @param {string | undefined} bodyType
 * @param {(request: any) => any} makeResponse
 */
function argumentsFor(exchange, bodyType, makeResponse = (request) => Reflect.construct(Response, [request])) {
  const response = receive(exchange, bodyType !== undefined, /** @type {any} */ (Request), makeResponse);
  response.req[EXCHANGE] = exchange;
  return response;
}

/**
 * Calls the handler. One that is middleware also gets a `next`, which answers as the end of an app does.
 * @param {Function} handler
 * @param {Exchange} exchange
 * @param {any} response
 */
function call(handler, exchange, response) {
  /** @param {any} error */
  const fail = (error) => {
    if (error?.[EXCHANGE] === exchange && !response.headersSent) response.writeHead(error.statusCode, { "content-type": "text/plain; charset=utf-8" }).end(`${error.message}\n`);
    else abandon(exchange.id, response, error);
  };
  /** @param {unknown} error */
  const next = (error) => (error ? fail(error) : response.headersSent || response.writeHead(404, { "content-type": "text/plain; charset=utf-8" }).end("Not Found\n"));
  try {
    const result = handler.length > 2 ? handler(response.req, response, next) : handler(response.req, response);
    if (result instanceof Promise) result.catch(fail);
  } catch (error) {
    fail(error);
  }
}

/**
 * @param {Function} handler
 * @returns {import("../internal/contract.js").Form}
 */
const formOf = (handler) => ({
  serve: (exchange, bodyType) => call(handler, exchange, argumentsFor(exchange, bodyType)),
  advice: "it is called with (req, res), and must end the response; --signature can change that",
  hint: "(req, res)",
  loadAhead: bodies,
});

module.exports = { Response, argumentsFor, call, formOf };
