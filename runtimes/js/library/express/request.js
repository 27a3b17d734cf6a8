// The part of Express's request that functions use. It is also a readable stream of the body.
"use strict";

const { bufferOf } = require("./body.js");

/** @typedef {import("../internal/contract.js").Exchange & { headers?: Record<string, any>, query?: Record<string, any> }} Exchange */

class Request {
  /** Every field slows down each request, so lazily parsed values are all kept in this object. @type {Exchange} */
  #exchange;

  /** @param {Exchange} exchange */
  constructor(exchange) {
    const line = exchange.head.split("\n", 2);
    this.#exchange = exchange;
    /** @type {any} */
    this.body = exchange.body;
    this.method = line[0];
    this.url = this.originalUrl = line[1];
    this.params = {};
  }

  /** @param {Request} request */
  static async nextChunk(request) {
    const { id, bytes, json, peeked } = request.#exchange;
    return bytes || json || peeked ? undefined : require("../internal/chunks.js").nextOfBody(id);
  }

  get rawHeaders() {
    return this.#exchange.head.split("\n").slice(2);
  }

  get headers() {
    return (this.#exchange.headers ??= require("../internal/headers.js")(this.rawHeaders));
  }

  set headers(headers) {
    this.#exchange.headers = headers;
  }

  get query() {
    const start = this.url.indexOf("?");
    return (this.#exchange.query ??= start < 0 ? Object.create(null) : require("./body.js").parseForm(this.url.slice(start + 1), Object.create(null)));
  }

  set query(query) {
    this.#exchange.query = query;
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

  /** The router appends its client's address as the last entry. */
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
    return require("./media.js").is(this.headers, types.flat(), this.method !== "GET" && this.method !== "HEAD");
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
            // Some or all of the body has been read already, as for parsing.
            if (chunk === undefined) request.push(request.rawBody);
            request.push(chunk ?? null);
          },
          (error) => request.destroy(error),
        );
      },
    }),
);

module.exports = Request;
