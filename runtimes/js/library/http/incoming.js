// Turns one of the platform's requests into Node's request and response, and ends their lives in Node's order.
"use strict";

const collectHeaders = require("../internal/headers.js");
const native = require("../internal/native.js");
const { CallerSocket } = require("./caller-socket.js");

const io = native.group("io");
const { nextTick } = native.group("process");

/** @typedef {import("../internal/contract.js").Exchange} Exchange */

/** The most that one `data` event has under Node. */
const CHUNK_BYTES = 64 * 1024;

const reset = () => require("../internal/errors.js").coded(Error, "ECONNRESET", "aborted");

/**
 * Returns the `_read` of a request that has a body.
 * @param {any} request
 * @param {Exchange} exchange
 */
function readerOf(request, exchange) {
  const { id } = exchange;
  const { socket } = request;
  let offset = 0;
  const next = () => {
    // A helper may have read all of the body, to parse it.
    if (exchange.bytes) return offset < exchange.bytes.length ? exchange.bytes.subarray(offset, (offset += CHUNK_BYTES)) : null;
    const { peeked } = exchange;
    exchange.peeked = undefined;
    return peeked?.length ? peeked : io.receive(id);
  };
  const resume = () => {
    io.linger(id, -1);
    if (!request.destroyed) read();
  };
  function read() {
    let chunk;
    request._consuming = true;
    try {
      chunk = next();
    } catch {
      // A concurrent instance may learn of a broken body just before it learns that the caller has left.
      return void (io.isConcurrent() ? socket.hangUp() : socket.destroy());
    }
    if (chunk?.length === 0) {
      // An app may answer first and read afterwards.
      io.linger(id, 1);
      return io.onReadable(id, resume);
    }
    request.complete = !chunk;
    request.push(chunk);
  }
  return read;
}

/** @this {any} @param {unknown} error @param {Function} done */
function destroyRequest(error, done) {
  if (!this.readableEnded || !this.complete) {
    this.aborted = true;
    this.emit("aborted");
    if (!this.socket?._httpMessage?.finished) this.socket?.destroy(error);
  }
  done(this.listenerCount("error") > 0 ? error : null);
}

/** @this {any} */
function onFinish() {
  const { req: request, socket } = this;
  // Reading the rest of the body is only worth it if something waits for its end.
  if (!request._consuming && request._eventsCount > 0) request.resume();
  nextTick(() => socket?.destroy());
}

/** @this {any} */
function onClose() {
  const response = this._httpMessage;
  if (response && !response.finished) response.req.destroy(reset());
}

/** @this {any} */
function onTimeout() {
  const response = this._httpMessage;
  const heard = [!response.req.complete && response.req.emit("timeout", this), response.emit("timeout", this), this.server?.emit("timeout", this)];
  if (!heard.includes(true) && this.listenerCount("timeout") === 1) this.destroy(new Error("the socket timed out"));
}

/**
 * Returns the response, whose `req` is the request.
 * @param {Exchange} exchange
 * @param {boolean} mayHaveBody
 * @param {new (socket: unknown) => any} Request
 * @param {(request: any) => any} makeResponse
 */
function receive(exchange, mayHaveBody, Request, makeResponse) {
  const { id } = exchange;
  const lines = exchange.head.split("\n");
  const rawHeaders = lines.slice(2);
  const headers = collectHeaders(rawHeaders);
  // The host hides Transfer-Encoding, and body parsers look for either that or a length.
  if (mayHaveBody && !headers["content-length"]) exchange.peeked = io.receive(id);
  if (exchange.peeked) rawHeaders.push("transfer-encoding", (headers["transfer-encoding"] = "chunked"));

  const socket = new CallerSocket(id, lines[0], headers);
  const request = new Request(socket);
  request.method = lines[0];
  request.url = lines[1];
  request.headers = headers;
  request.rawHeaders = rawHeaders;
  // The stream module knows a server's request by these, and then spares its socket when a reader stops early.
  request._consuming = request._dumped = false;
  request._destroy = destroyRequest;
  if (mayHaveBody && exchange.peeked !== null) {
    request._read = readerOf(request, exchange);
  } else {
    request.complete = true;
    request.push(null);
  }

  const response = makeResponse(request);
  socket.on("close", onClose).on("timeout", onTimeout);
  response.assignSocket(socket);
  response.on("finish", onFinish);
  io.watchCaller(id, () => socket.hangUp());
  io.finishWork(id);
  return response;
}

/**
 * Fails a request whose handler threw. Node would exit.
 * @param {number} id
 * @param {any} response
 * @param {unknown} error
 */
function abandon(id, response, error) {
  require("../internal/contract.js").fail(id, error);
  if (!response.finished) response.socket?.destroy();
}

module.exports = { abandon, receive };
