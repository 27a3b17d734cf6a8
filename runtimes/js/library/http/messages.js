// The heads of HTTP messages, as Node's streams carry them.
"use strict";

const { coded, wrongType } = require("../internal/errors.js");
const { Readable, Writable } = /** @type {any} */ (require("../node/stream.js"));
const { TOKEN } = require("../web/headers.js");

/** The key of an outgoing message's headers. They are mapped by lower-case name, each with the name as it was given. @type {any} */
const HEADERS = Symbol("headers");

/** @param {string[]} lines names and values by turns */
const collectInAnyCase = (lines) => require("../internal/headers.js")(lines.map((line, index) => (index % 2 ? line : line.toLowerCase())));

/** @param {any} name */
function validateHeaderName(name) {
  if (typeof name !== "string" || !TOKEN.test(name)) throw coded(TypeError, "ERR_INVALID_HTTP_TOKEN", `Header name must be a valid HTTP token ["${name}"]`);
}

/** @param {string} name @param {unknown} value */
function validateHeaderValue(name, value) {
  if (value === undefined) throw coded(TypeError, "ERR_HTTP_INVALID_HEADER_VALUE", `Invalid value "undefined" for header "${name}"`);
  if (/[^\t -~\x80-\xff]/.test(String(value))) throw coded(TypeError, "ERR_INVALID_CHAR", `Invalid character in header content ["${name}"]`);
}

/**
 * Makes a constructor of a class's members. Packages call Node's constructors on their own instances, which a class forbids.
 * @param {string} name
 * @param {Function} constructor
 * @param {Function} Members
 * @returns {any}
 */
function callable(name, constructor, Members) {
  Object.defineProperty(constructor, "name", { value: name });
  constructor.prototype = Object.defineProperty(Members.prototype, "constructor", { value: constructor });
  return Object.setPrototypeOf(constructor, Object.getPrototypeOf(Members));
}

/**
 * Gives a prototype the values that its instances start with, in place of any getters that it inherits.
 * @param {object} prototype
 * @param {Record<string, unknown>} defaults
 */
function setDefaults(prototype, defaults) {
  for (const [name, value] of Object.entries(defaults)) Object.defineProperty(prototype, name, { value, writable: true, configurable: true });
}

class IncomingMembers extends Readable {
  _read() {}

  /** Packages that make a request of their own call this. @param {string[]} lines names and values by turns */
  _addHeaderLines(lines) {
    /** @type {string[]} */
    this.rawHeaders = lines;
    this.headers = collectInAnyCase(lines);
  }

  /** @type {any} */
  get connection() {
    return this.socket;
  }

  set connection(socket) {
    this.socket = socket;
  }

  get headersDistinct() {
    return distinct(this.rawHeaders);
  }

  // Some packages assign it on their own messages.
  set headersDistinct(value) {
    setDefaults(this, { headersDistinct: value });
  }

  get trailersDistinct() {
    return distinct(this.rawTrailers);
  }

  set trailersDistinct(value) {
    setDefaults(this, { trailersDistinct: value });
  }

  /** @param {number} milliseconds @param {Function} [callback] */
  setTimeout(milliseconds, callback) {
    this.socket.setTimeout(milliseconds, callback);
    return this;
  }
}

/** @param {string[]} lines names and values by turns */
function distinct(lines) {
  /** @type {Record<string, string[]>} */
  const values = Object.create(null);
  for (let index = 0; index < lines.length; index += 2) (values[lines[index].toLowerCase()] ??= []).push(lines[index + 1]);
  return values;
}

const IncomingMessage = callable(
  "IncomingMessage",
  /** @this {any} @param {any} socket */
  function (socket) {
    Readable.call(this);
    this.socket = socket;
    this.httpVersion = "1.1";
    this.url = "";
    this.method = null;
    this.complete = false;
    this.headers = {};
    this.rawHeaders = [];
    this.trailers = {};
    this.rawTrailers = [];
  },
  IncomingMembers,
);
setDefaults(IncomingMessage.prototype, { httpVersionMajor: 1, httpVersionMinor: 1, aborted: false, upgrade: false, statusCode: null, statusMessage: null });

/** @param {string} verb */
const headersSentError = (verb) => coded(Error, "ERR_HTTP_HEADERS_SENT", `Cannot ${verb} headers after they are sent to the client`);

/** @param {unknown} name */
function keyOf(name) {
  if (typeof name !== "string") throw wrongType("name", "of type string", name);
  return name.toLowerCase();
}

class OutgoingMessage extends Writable {
  constructor() {
    super({ autoDestroy: false });
    /** @type {Map<string, [string, any]>} */
    this[HEADERS] = new Map();
    /** The head's text, once it is fixed. Proxy agents clear this to change the headers. @type {string | null} */
    this._header = null;
  }

  get headersSent() {
    return Boolean(this._header);
  }

  // Some packages assign it on their own messages.
  set headersSent(value) {
    setDefaults(this, { headersSent: value });
  }

  /** @param {string} name @param {unknown} value */
  setHeader(name, value) {
    if (this._header) throw headersSentError("set");
    validateHeaderName(name);
    validateHeaderValue(name, value);
    this[HEADERS].set(name.toLowerCase(), [name, value]);
    return this;
  }

  /** @param {Headers | Map<string, any>} headers */
  setHeaders(headers) {
    if (this._header) throw headersSentError("set");
    if (typeof headers?.keys !== "function" || typeof headers.get !== "function") throw wrongType("headers", "an instance of Headers or Map", headers);
    const cookies = [];
    for (const [name, value] of headers) {
      if (name === "set-cookie") cookies.push(value);
      else this.setHeader(name, value);
    }
    if (cookies.length > 0) this.setHeader("set-cookie", cookies.flat());
    return this;
  }

  /** @param {string} name @param {unknown} value */
  appendHeader(name, value) {
    if (this._header) throw headersSentError("append");
    validateHeaderName(name);
    validateHeaderValue(name, value);
    const field = this[HEADERS].get(name.toLowerCase());
    if (field) field[1] = [field[1], value].flat();
    else this.setHeader(name, value);
    return this;
  }

  /** @param {string} name */
  getHeader(name) {
    return this[HEADERS].get(keyOf(name))?.[1];
  }

  /** @param {string} name */
  hasHeader(name) {
    return this[HEADERS].has(keyOf(name));
  }

  /** @param {string} name */
  removeHeader(name) {
    if (this._header) throw headersSentError("remove");
    this[HEADERS].delete(keyOf(name));
  }

  getHeaderNames() {
    return [...this[HEADERS].keys()];
  }

  getRawHeaderNames() {
    return [...this[HEADERS].values()].map(([name]) => name);
  }

  getHeaders() {
    const headers = Object.create(null);
    for (const [key, field] of this[HEADERS]) headers[key] = field[1];
    return headers;
  }

  get finished() {
    return this.writableEnded;
  }
}

module.exports = { HEADERS, IncomingMessage, OutgoingMessage, callable, collectInAnyCase, headersSentError, setDefaults, validateHeaderName, validateHeaderValue };
