// The heads of HTTP messages, as Node's streams carry them.
"use strict";

const { coded } = require("../internal/errors.js");
const { Readable, Writable } = /** @type {any} */ (require("../node/stream.js"));
const { TOKEN } = require("../web/headers.js");

/** @param {any} name */
function validateHeaderName(name) {
  if (typeof name !== "string" || !TOKEN.test(name)) throw coded(TypeError, "ERR_INVALID_HTTP_TOKEN", `Header name must be a valid HTTP token ["${name}"]`);
}

/** @param {string} name @param {unknown} value */
function validateHeaderValue(name, value) {
  if (value === undefined) throw coded(TypeError, "ERR_HTTP_INVALID_HEADER_VALUE", `Invalid value "undefined" for header "${name}"`);
  if (/[^\t -~\x80-\xff]/.test(String(value))) throw coded(TypeError, "ERR_INVALID_CHAR", `Invalid character in header content ["${name}"]`);
}

class IncomingMessage extends Readable {
  httpVersion = "1.1";
  httpVersionMajor = 1;
  httpVersionMinor = 1;
  complete = false;
  aborted = false;
  url = "";
  /** @type {string[]} */
  rawHeaders = [];
  /** @type {Record<string, any>} */
  headers = {};
  /** @type {string[]} */
  rawTrailers = [];
  trailers = {};

  /** @param {any} socket */
  constructor(socket) {
    super();
    this.socket = this.connection = socket;
  }

  _read() {}

  get headersDistinct() {
    /** @type {Record<string, string[]>} */
    const distinct = Object.create(null);
    for (let index = 0; index < this.rawHeaders.length; index += 2) (distinct[this.rawHeaders[index].toLowerCase()] ??= []).push(this.rawHeaders[index + 1]);
    return distinct;
  }

  // Some packages assign it on their own messages.
  set headersDistinct(value) {
    Object.defineProperty(this, "headersDistinct", { value, writable: true, configurable: true });
  }

  /** @param {number} milliseconds @param {Function} [callback] */
  setTimeout(milliseconds, callback) {
    this.socket.setTimeout(milliseconds, callback);
    return this;
  }
}

class OutgoingMessage extends Writable {
  /** By lower-case name, each with the name as it was given. @type {Map<string, [string, any]>} */
  #headers = new Map();
  /** The head's text, once it is fixed. Proxy agents clear this to change the headers. @type {string | null} */
  _header = null;

  constructor() {
    super({ autoDestroy: false });
  }

  get headersSent() {
    return Boolean(this._header);
  }

  // Some packages assign it on their own messages.
  set headersSent(value) {
    Object.defineProperty(this, "headersSent", { value, writable: true, configurable: true });
  }

  /** @param {string} name @param {unknown} value */
  setHeader(name, value) {
    if (this.headersSent) throw coded(Error, "ERR_HTTP_HEADERS_SENT", "Cannot set headers after they are sent to the client");
    validateHeaderName(name);
    validateHeaderValue(name, value);
    this.#headers.set(name.toLowerCase(), [name, value]);
    return this;
  }

  /** @param {string} name @param {unknown} value */
  appendHeader(name, value) {
    return this.setHeader(name, this.hasHeader(name) ? [this.getHeader(name), value].flat() : value);
  }

  /** @param {string} name */
  getHeader(name) {
    return this.#headers.get(name.toLowerCase())?.[1];
  }

  /** @param {string} name */
  hasHeader(name) {
    return this.#headers.has(name.toLowerCase());
  }

  /** @param {string} name */
  removeHeader(name) {
    if (this.headersSent) throw coded(Error, "ERR_HTTP_HEADERS_SENT", "Cannot remove headers after they are sent to the client");
    this.#headers.delete(name.toLowerCase());
  }

  getHeaderNames() {
    return [...this.#headers.keys()];
  }

  getRawHeaderNames() {
    return [...this.#headers.values()].map(([name]) => name);
  }

  getHeaders() {
    return Object.fromEntries([...this.#headers].map(([name, [, value]]) => [name, value]));
  }

  get finished() {
    return this.writableEnded;
  }
}

module.exports = { IncomingMessage, OutgoingMessage, validateHeaderName, validateHeaderValue };
