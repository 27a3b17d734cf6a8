// The part of Express's response that functions use. Streams can be piped into it.
"use strict";

const native = require("../internal/native.js");

const io = native.group("io");

/** @param {any} chunk @param {any} encoding */
function toBytes(chunk, encoding) {
  if (typeof chunk === "string") return typeof encoding === "string" ? Buffer.from(chunk, /** @type {any} */ (encoding)) : chunk;
  if (ArrayBuffer.isView(chunk)) return new Uint8Array(chunk.buffer, chunk.byteOffset, chunk.byteLength);
  throw new TypeError("A response's chunk must be a string, a Buffer or a Uint8Array");
}

/** @param {string} file */
function disposition(file) {
  const name = file.slice(file.lastIndexOf("/") + 1);
  const quoted = `filename="${name.replace(/[^ -~]/g, "?").replace(/["\\]/g, "\\$&")}"`;
  const encoded = encodeURIComponent(name).replace(/['()*]/g, (mark) => `%${mark.charCodeAt(0).toString(16).toUpperCase()}`);
  return `attachment; ${quoted}${/[^ -~]/.test(name) ? `; filename*=UTF-8''${encoded}` : ""}`;
}

/** @param {number} status */
const statusText = (status) => require("../internal/status-codes.js")[status] ?? String(status);

/**
 * @param {Response} response
 * @param {string} defaultType
 * @param {string | undefined} text
 * @returns {Response}
 */
function sendText(response, defaultType, text) {
  const [type, ...parameters] = String(response.getHeader("content-type") ?? defaultType).split(";");
  const others = parameters.filter((parameter) => !parameter.toLowerCase().includes("charset"));
  return response.setHeader("content-type", [type, " charset=utf-8", ...others].join(";")).end(text);
}

/** The methods from `status` on use no private member, because entry/node-handler.js lends them to Node's response. */
class Response {
  #id;
  #context;
  /** @type {Map<string, string | string[]>} */
  #headers = new Map();
  statusCode = 200;
  headersSent = false;
  writableEnded = false;
  writable = true;
  writableNeedDrain = false;
  /** @type {Record<string, unknown>} */
  locals = {};

  /**
   * @param {number} id
   * @param {{ request: import("./request.js") }} context
   */
  constructor(id, context) {
    this.#id = id;
    this.#context = context;
  }

  get req() {
    return this.#context.request;
  }

  get finished() {
    return this.writableEnded;
  }

  /** @param {string} name @param {any} value */
  setHeader(name, value) {
    if (this.headersSent) throw require("../internal/errors.js").coded(Error, "ERR_HTTP_HEADERS_SENT", "Cannot set headers after they are sent to the client");
    this.#headers.set(name.toLowerCase(), Array.isArray(value) ? value.map(String) : String(value));
    return this;
  }

  /** @param {string} name */
  getHeader(name) {
    return this.#headers.get(name.toLowerCase());
  }

  /** @param {string} name @param {any} value */
  appendHeader(name, value) {
    return this.setHeader(name, this.hasHeader(name) ? [this.getHeader(name), value].flat() : value);
  }

  getHeaderNames() {
    return [...this.#headers.keys()];
  }

  getHeaders() {
    return Object.fromEntries(this.#headers);
  }

  /** @param {string} name */
  hasHeader(name) {
    return this.#headers.has(name.toLowerCase());
  }

  /** @param {string} name */
  removeHeader(name) {
    this.#headers.delete(name.toLowerCase());
  }

  /** @param {number} status @param {any} [reason] @param {Record<string, any>} [headers] */
  writeHead(status, reason, headers = typeof reason === "object" ? reason : {}) {
    const flat = Array.isArray(headers) && !Array.isArray(headers[0]) ? headers : (Array.isArray(headers) ? headers : Object.entries(headers ?? {})).flat();
    for (let index = 0; index < flat.length; index += 2) this.removeHeader(flat[index]);
    for (let index = 0; index < flat.length; index += 2) this.appendHeader(flat[index], flat[index + 1]);
    return this.status(status);
  }

  /**
   * @param {string | Uint8Array} start the first chunk of the body
   * @param {boolean} isWhole
   */
  #start(start, isWhole) {
    /** @type {string[]} */
    let headers = [];
    for (const [name, values] of this.#headers) {
      if (typeof values === "string") headers.push(name, values);
      else for (const value of values) headers.push(name, value);
    }
    if (this.#headers.has("content-encoding") || (!isWhole && this.#headers.has("content-length"))) {
      headers = require("../internal/content-encoding.js").withoutStale(headers, start, isWhole);
    }
    if (isWhole) native.respond(this.#id, this.statusCode, headers, start);
    else native.respond(this.#id, this.statusCode, headers);
    this.headersSent = true;
  }

  flushHeaders() {
    const encoding = this.#headers.get("content-encoding");
    if (!this.headersSent && !(encoding && require("../internal/content-encoding.js").mayBeCopied(encoding))) this.#start("", false);
  }

  /** @param {any} chunk @param {any} [encoding] @param {any} [callback] */
  write(chunk, encoding, callback = encoding) {
    const bytes = toBytes(chunk, encoding);
    if (bytes.length === 0) this.flushHeaders();
    else if (!this.headersSent) this.#start(bytes, false);
    if (this.headersSent && !native.write(this.#id, bytes) && this.writable) this.#close(["close"]);
    const isFull = this.writable && io.isFull(this.#id);
    if (isFull && !this.writableNeedDrain) io.onWritable(this.#id, () => this.#drain());
    this.writableNeedDrain ||= isFull;
    if (typeof callback === "function" && isFull) io.onWritable(this.#id, callback);
    else if (typeof callback === "function") queueMicrotask(callback);
    return this.writable && !isFull;
  }

  #drain() {
    const emitter = /** @type {any} */ (this);
    this.writableNeedDrain = false;
    if (this.writable && emitter._events) emitter.emit("drain");
  }

  /** A serial instance learns at its next write that the caller has left. @param {Response} response */
  static watchCaller(response) {
    if (io.isConcurrent() && #id in response) io.watchCaller(response.#id, () => response.writable && response.#close(["close"]));
  }

  /** @param {any} [chunk] @param {any} [encoding] @param {any} [callback] */
  end(chunk, encoding, callback) {
    if (this.writableEnded) return this;
    const bytes = typeof chunk === "function" ? "" : toBytes(chunk ?? "", encoding);
    if (this.headersSent) {
      native.write(this.#id, bytes);
      native.finish(this.#id);
    } else {
      this.#start(bytes, true);
    }
    this.writableEnded = true;
    this.#close(["finish", "close"]);
    const done = [chunk, encoding, callback].find((argument) => typeof argument === "function");
    if (done) queueMicrotask(done);
    return this;
  }

  /** @param {unknown} [error] */
  destroy(error) {
    if (!this.writableEnded) require("../internal/contract.js").fail(this.#id, error ?? new Error("The response was destroyed"));
    this.#close(["close"]);
    return this;
  }

  /** @param {string[]} events */
  #close(events) {
    this.writable = false;
    const emitter = /** @type {any} */ (this);
    // The response becomes an emitter only when a listener is added.
    if (emitter._events) queueMicrotask(() => events.forEach((event) => emitter.emit(event)));
  }

  /** @param {number | string} status */
  status(status) {
    if (!Number.isInteger(Number(status))) throw new TypeError(`Invalid status code: ${JSON.stringify(status)}. It must be an integer.`);
    this.statusCode = Number(status);
    return this;
  }

  /** @param {string | Record<string, any>} name @param {any} [value] */
  set(name, value) {
    if (typeof name !== "string") {
      for (const key of Object.keys(name)) this.set(key, name[key]);
      return this;
    }
    if (name.toLowerCase() !== "content-type") return this.setHeader(name, value);
    const type = value.includes("/") ? value : require("./media.js").lookup(value);
    const isText = type.startsWith("text/") || type === "application/json" || type === "application/javascript";
    return this.setHeader(name, isText && !type.includes("charset") ? `${type}; charset=utf-8` : type);
  }

  /** @param {string | Record<string, any>} name @param {any} [value] */
  header(name, value) {
    return this.set(name, value);
  }

  /** @param {string} name */
  get(name) {
    return this.getHeader(name);
  }

  /** @param {string} name @param {string | string[]} value */
  append(name, value) {
    const before = this.getHeader(name);
    return this.set(name, before === undefined ? value : [before, value].flat());
  }

  /** @param {string} type */
  type(type) {
    return this.set("content-type", type);
  }

  /** @param {string} type */
  contentType(type) {
    return this.type(type);
  }

  /** @param {string | string[]} field */
  vary(field) {
    const all = [this.getHeader("vary") ?? [], field].flat().join().trim().split(/\s*,\s*/);
    const distinct = all.filter((name, index) => all.findIndex((other) => other.toLowerCase() === name.toLowerCase()) === index);
    return this.set("vary", all.includes("*") ? "*" : distinct.join(", "));
  }

  /** @param {string} [filename] */
  attachment(filename) {
    if (filename === undefined) return this.set("content-disposition", "attachment");
    return this.type(filename.slice(filename.lastIndexOf("/") + 1)).set("content-disposition", disposition(filename));
  }

  /** @param {string} name @param {unknown} value @param {import("./cookie.js").Options} [options] */
  cookie(name, value, options = {}) {
    return this.append("set-cookie", require("./cookie.js")(name, value, options));
  }

  /** @param {string} name @param {import("./cookie.js").Options} [options] */
  clearCookie(name, options) {
    return this.cookie(name, "", { ...options, maxAge: undefined, expires: new Date(1) });
  }

  /** @param {string} url */
  location(url) {
    return this.set("location", String(url).toWellFormed().replace(/[^!#-;=?-_a-z|~]+|%(?=[^\dA-Fa-f]|.[^\dA-Fa-f]|$)/g, encodeURI));
  }

  /** @param {number | string} status @param {string} [url] */
  redirect(status, url) {
    this.status(url === undefined ? 302 : status).location(url ?? String(status));
    return this.type("text/plain").send(`${statusText(this.statusCode)}. Redirecting to ${this.get("location")}`);
  }

  /** @param {Record<string, string | string[]>} links by relation */
  links(links) {
    const all = Object.entries(links).flatMap(([relation, urls]) => [urls].flat().map((url) => `<${url}>; rel="${relation}"`));
    return this.set("link", [this.getHeader("link") ?? [], all].flat().join(", "));
  }

  /** @param {Record<string, Function>} handlers by media type, or `default` */
  format(handlers) {
    const type = this.req.accepts(Object.keys(handlers).filter((name) => name !== "default"));
    this.vary("Accept");
    if (typeof type === "string") handlers[type](this.req, this.type(type));
    else if (handlers.default) handlers.default(this.req, this);
    else this.sendStatus(406);
    return this;
  }

  /** @param {string} file @param {any[]} rest options, a callback or both */
  sendFile(file, ...rest) {
    const [options, done] = ["object", "function"].map((kind) => rest.find((value) => typeof value === kind));
    require("./send-file.js")(this, file, options ?? {}, done);
    return this;
  }

  /** @param {string} file @param {any[]} rest any of a name, options and a callback */
  download(file, ...rest) {
    const [name, options, done] = ["string", "object", "function"].map((kind) => rest.find((value) => value && typeof value === kind));
    const headers = { ...options?.headers, "content-disposition": disposition(name ?? file) };
    return this.sendFile(options?.root ? file : require("../node/path.js").resolve(file), { ...options, headers }, done);
  }

  /** @param {number} status */
  sendStatus(status) {
    return this.status(status).type("text/plain").send(statusText(this.statusCode));
  }

  /** @param {unknown} value */
  json(value) {
    return sendText(this, "application/json", JSON.stringify(value));
  }

  /** @param {any} [body] */
  send(body) {
    if (body === undefined || body === null) return this.end();
    if (this.statusCode === 205) return this.end();
    if (typeof body === "string") return sendText(this, "text/html", body);
    if (ArrayBuffer.isView(body)) return (this.hasHeader("content-type") ? this : this.setHeader("content-type", "application/octet-stream")).end(body);
    if (typeof body.pipe === "function") {
      body.on("error", (/** @type {unknown} */ error) => this.destroy(error)).pipe(this);
    } else if (typeof body[Symbol.asyncIterator] === "function") {
      require("./pour.js")(this, body).catch((error) => this.destroy(error));
    } else {
      this.json(body);
    }
    return this;
  }
}

require("../internal/lazy-base.js")(
  Response,
  () => require("../node/events.js"),
  ["on", "once", "addListener", "prependListener", "off", "removeListener", "emit", "listenerCount", "listeners"],
  (response, EventEmitter) => {
    EventEmitter.call(response);
    Response.watchCaller(response);
  },
);

module.exports = Response;
