// Node's ServerResponse. Middleware replaces its methods, so they call each other as Node's do: `write` and `end` reach
// `writeHead` through `_implicitHeader`, and `end` never calls `write`.
"use strict";

const { coded, warnOnce, wrongType, wrongValue } = require("../internal/errors.js");
const STATUS_CODES = require("../internal/status-codes.js");
const EventEmitter = require("../node/events.js");
const { CARRY } = require("./caller-socket.js");
const { HEADERS, OutgoingMessage, callable, headersSentError, setDefaults } = require("./messages.js");

const { nextTick } = require("../internal/native.js").group("process");

/** The key of the status and the headers, from when they are fixed until they are sent. @type {any} */
const HEAD = Symbol("head");

/** @param {any} chunk @param {any} encoding @returns {string | Uint8Array} */
function checkedChunk(chunk, encoding) {
  if (typeof chunk === "string") return typeof encoding === "string" && encoding !== "utf8" ? Buffer.from(chunk, /** @type {any} */ (encoding)) : chunk;
  if (chunk instanceof Uint8Array) return chunk;
  if (chunk === null) throw coded(TypeError, "ERR_STREAM_NULL_VALUES", "May not write null values to stream");
  throw wrongType("chunk", "of type string or an instance of Buffer or Uint8Array", chunk);
}

/** @param {any} response @param {any} headers an object, pairs, or names and values by turns */
function setAll(response, headers) {
  if (!Array.isArray(headers)) {
    for (const name of Object.keys(headers)) response.setHeader(name, headers[name]);
    return;
  }
  const flat = Array.isArray(headers[0]) ? headers.flat() : headers;
  if (flat.length % 2 === 1) throw wrongValue("headers", headers);
  for (let index = 0; index < flat.length; index += 2) response.removeHeader(flat[index]);
  for (let index = 0; index < flat.length; index += 2) response.appendHeader(flat[index], flat[index + 1]);
}

/**
 * Returns whether the socket wants more.
 * @param {any} response
 * @param {string | Uint8Array} chunk
 * @param {boolean} isLast
 * @param {((error?: unknown) => void) | undefined} done
 * @returns {boolean}
 */
function transmit(response, chunk, isLast, done) {
  const { socket, [HEAD]: head } = response;
  response[HEAD] = undefined;
  if (!response._hasBody) chunk = "";
  if (!socket?.[CARRY]) return require("./response-text.js").write(response, Boolean(head), chunk, isLast, done);
  return socket[CARRY](head, chunk, isLast, done);
}

/** @param {any} response @param {Function | undefined} callback */
function refuseAfterEnd(response, callback) {
  const error = coded(Error, "ERR_STREAM_WRITE_AFTER_END", "write after end");
  nextTick(() => {
    callback?.(error);
    if (!response.destroyed) response.emit("error", error);
  });
}

/** @this {any} */
function onSocketClose() {
  const response = this._httpMessage;
  if (!response || response._closed) return;
  response.destroyed = response._closed = true;
  response.emit("close");
}

class Members extends OutgoingMessage {
  /** @type {any} */
  get connection() {
    return this.socket;
  }

  set connection(socket) {
    this.socket = socket;
  }

  /** @type {any} */
  get writableLength() {
    return this.socket?.[CARRY] ? this.socket.writableLength : 0;
  }

  set writableLength(writableLength) {
    setDefaults(this, { writableLength });
  }

  get closed() {
    return this._closed;
  }

  /** @param {any} socket */
  assignSocket(socket) {
    if (socket._httpMessage) throw coded(Error, "ERR_HTTP_SOCKET_ASSIGNED", "ServerResponse has an already assigned socket");
    socket._httpMessage = this;
    socket.on("close", onSocketClose);
    this.socket = socket;
    this.emit("socket", socket);
    if (this.outputData) require("./response-text.js").flush(this);
  }

  /** @param {any} socket */
  detachSocket(socket) {
    socket.removeListener("close", onSocketClose);
    socket._httpMessage = this.socket = null;
  }

  _implicitHeader() {
    this.writeHead(this.statusCode);
  }

  /** @param {any} statusCode @param {any} [reason] @param {any} [headers] */
  writeHead(statusCode, reason, headers) {
    if (this._header) throw headersSentError("write");
    const status = statusCode | 0;
    if (status < 100 || status > 999) throw coded(RangeError, "ERR_HTTP_INVALID_STATUS_CODE", `Invalid status code: ${statusCode}`);
    if (typeof reason !== "string") headers ??= reason;
    this.statusCode = status;
    this.statusMessage = typeof reason === "string" ? reason : this.statusMessage || STATUS_CODES[status] || "unknown";
    if (/[^\t -~\x80-\xff]/.test(this.statusMessage)) throw coded(TypeError, "ERR_INVALID_CHAR", "Invalid character in statusMessage");
    if (headers) setAll(this, headers);
    if (status === 204 || status === 304 || status < 200) this._hasBody = false;

    /** @type {string[]} */
    const fields = [];
    this[HEADERS].forEach((/** @type {[string, any]} */ field) => {
      if (Array.isArray(field[1])) for (const value of field[1]) fields.push(field[0], `${value}`);
      else fields.push(field[0], `${field[1]}`);
    });
    let text = `HTTP/1.1 ${status} ${this.statusMessage}\r\n`;
    for (let index = 0; index < fields.length; index += 2) text += `${fields[index]}: ${fields[index + 1]}\r\n`;
    this._header = `${text}${this.socket?.[CARRY] ? "" : require("./response-text.js").connectionLines(this)}\r\n`;
    this[HEAD] = { status, fields };
    return this;
  }

  flushHeaders() {
    if (!this._header) this._implicitHeader();
    if (this[HEAD]) transmit(this, "", false, undefined);
  }

  /** @param {any} chunk @param {any} [encoding] @param {any} [callback] */
  write(chunk, encoding, callback) {
    const bytes = checkedChunk(chunk, encoding);
    const done = typeof encoding === "function" ? encoding : callback;
    if (this.finished) refuseAfterEnd(this, done);
    else if (this.destroyed && done) nextTick(() => done(coded(Error, "ERR_STREAM_DESTROYED", "Cannot call write after a stream was destroyed")));
    if (this.finished || this.destroyed) return false;
    if (!this._header) this._implicitHeader();
    const wantsMore = transmit(this, bytes, false, done);
    this.writableNeedDrain ||= !wantsMore;
    return wantsMore;
  }

  /** @param {any} [chunk] @param {any} [encoding] @param {any} [callback] */
  end(chunk, encoding, callback) {
    const done = typeof chunk === "function" ? chunk : typeof encoding === "function" ? encoding : callback;
    const bytes = chunk && chunk !== done ? checkedChunk(chunk, encoding) : "";
    if (this.finished && bytes) refuseAfterEnd(this, done);
    else if (typeof done === "function" && this.writableFinished) done(coded(Error, "ERR_STREAM_ALREADY_FINISHED", "Cannot call end after a stream was finished"));
    else if (typeof done === "function") this.once("finish", done);
    if (this.finished) return this;
    if (!this._header) {
      if (!this.socket?.[CARRY]) this._contentLength = Buffer.byteLength(bytes);
      this._implicitHeader();
    }
    const finish = () => {
      this.writableFinished = true;
      this.emit("finish");
    };
    transmit(this, bytes, true, this.destroyed ? undefined : finish);
    this.finished = this.writableEnded = true;
    this.writableNeedDrain = false;
    return this;
  }

  /** @param {unknown} [error] */
  destroy(error) {
    if (this.destroyed) return this;
    this.destroyed = true;
    this.errored = error;
    this.socket?.destroy(error);
    return this;
  }

  /** @param {number} milliseconds @param {Function} [callback] */
  setTimeout(milliseconds, callback) {
    if (callback) this.on("timeout", callback);
    this.socket?.setTimeout(milliseconds);
    return this;
  }

  addTrailers() {
    warnOnce("response.addTrailers", "has no effect: a function's response has no trailers");
  }

  // Each write goes to the host at once.
  cork() {}

  uncork() {}
}

/**
 * The host sends 100 Continue itself, and the other interim responses are only hints.
 * @param {unknown[]} values
 */
function writeInterim(...values) {
  const callback = values.at(-1);
  if (typeof callback === "function") nextTick(() => callback());
}

const ServerResponse = callable(
  "ServerResponse",
  /** @this {any} @param {any} request */
  function (request) {
    // Writable's own state is costly, and Node's response has none either.
    EventEmitter.call(this);
    this[HEADERS] = new Map();
    this.req = request;
    if (request.method === "HEAD") this._hasBody = false;
  },
  Members,
);

setDefaults(ServerResponse.prototype, {
  statusCode: 200,
  statusMessage: undefined,
  socket: null,
  sendDate: true,
  shouldKeepAlive: true,
  chunkedEncoding: false,
  useChunkedEncodingByDefault: true,
  strictContentLength: false,
  finished: false,
  destroyed: false,
  errored: null,
  writable: true,
  writableEnded: false,
  writableFinished: false,
  writableNeedDrain: false,
  writableObjectMode: false,
  writableCorked: 0,
  writableHighWaterMark: 64 * 1024,
  writeContinue: writeInterim,
  writeEarlyHints: writeInterim,
  writeProcessing: writeInterim,
  _header: null,
  _hasBody: true,
  _contentLength: null,
  // The stream module knows a response by these.
  _closed: false,
  _defaultKeepAlive: true,
  _removedConnection: false,
  _removedContLen: false,
  _sent100: false,
});

module.exports = { ServerResponse };
