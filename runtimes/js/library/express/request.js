// The part of Express's request that functions use. It is also a readable stream of the body.
"use strict";

const splitHead = require("../internal/head.js");
const native = require("../internal/native.js");
const { bufferOf } = require("./body.js");

class Request {
  #exchange;
  #lines;
  /** @type {Record<string, any> | undefined} */
  #headers;
  /** @type {Record<string, any> | undefined} */
  #query;

  /** @param {import("../internal/contract.js").Exchange} exchange */
  constructor(exchange) {
    const { method, url, headers } = splitHead(exchange.head);
    this.#exchange = exchange;
    this.#lines = headers;
    /** @type {any} */
    this.body = exchange.body;
    this.method = method;
    this.url = this.originalUrl = url;
    this.params = {};
  }

  /** @param {Request} request */
  static async nextChunk(request) {
    if (!request.#exchange.bytes) return require("../internal/chunks.js").nextChunk(native.body(request.#exchange.id));
    return undefined;
  }

  get rawHeaders() {
    return this.#lines.split("\n");
  }

  get headers() {
    return (this.#headers ??= require("../internal/headers.js")(this.rawHeaders));
  }

  set headers(headers) {
    this.#headers = headers;
  }

  get query() {
    const start = this.url.indexOf("?");
    return (this.#query ??= start < 0 ? Object.create(null) : require("./body.js").parseForm(this.url.slice(start + 1), Object.create(null)));
  }

  set query(query) {
    this.#query = query;
  }

  /** The exact bytes of the body. */
  get rawBody() {
    return bufferOf(this.#exchange);
  }

  get path() {
    return this.url.split("?", 1)[0];
  }

  get host() {
    return this.headers.host;
  }

  get hostname() {
    return this.host.replace(/:\d+$/, "");
  }

  /** The router adds the address that it saw last. */
  get ip() {
    return this.headers["x-forwarded-for"]?.split(", ").at(-1);
  }

  get socket() {
    return { remoteAddress: this.ip };
  }

  get protocol() {
    return this.headers["x-forwarded-proto"] === "https" ? "https" : "http";
  }

  set protocol(value) {
    Object.defineProperty(this, "protocol", { value, writable: true, configurable: true, enumerable: true });
  }

  get secure() {
    return this.protocol === "https";
  }

  set secure(value) {
    Object.defineProperty(this, "secure", { value, writable: true, configurable: true, enumerable: true });
  }

  get xhr() {
    return this.get("x-requested-with")?.toLowerCase() === "xmlhttprequest";
  }

  /** @param {string} name */
  get(name) {
    const lower = name.toLowerCase();
    const key = lower === "referrer" ? "referer" : lower;
    return Object.hasOwn(this.headers, key) ? this.headers[key] : undefined;
  }

  /** @param {string} name */
  header(name) {
    return this.get(name);
  }

  /** @param {...(string | string[])} types */
  is(...types) {
    return require("./media.js").is(this.headers, types.flat());
  }

  /** @param {...(string | string[])} types */
  accepts(...types) {
    return require("./media.js").accepts(this.headers, types.flat());
  }
}

Object.assign(Request.prototype, { baseUrl: "", httpVersion: "1.1" });

require("../internal/lazy-base.js")(
  Request,
  () => require("../node/stream.js").Readable,
  ["on", "once", "addListener", "off", "removeListener", "emit", "pipe", "unpipe", "read", "resume", "pause", "setEncoding", "destroy", "readable", Symbol.asyncIterator],
  (request, Readable) =>
    Readable.call(request, {
      read() {
        Request.nextChunk(request).then(
          (chunk) => {
            // The body has been read already, for parsing or for `rawBody`.
            if (chunk === undefined) request.push(request.rawBody);
            request.push(chunk ?? null);
          },
          (error) => request.destroy(error),
        );
      },
    }),
);

module.exports = Request;
