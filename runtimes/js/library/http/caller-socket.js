// Stands for the connection of one request. The host owns the real one, so this takes a response in parts, not as text.
"use strict";

const native = require("../internal/native.js");
const EventEmitter = require("../node/events.js");

const io = native.group("io");
const { nextTick } = native.group("process");
const timers = native.group("timers");

/** The key of the method that sends part of a response. */
const CARRY = Symbol("carry");
const EXCHANGE_ID = Symbol("exchange");
/** A writer is told to pause after this much, so that timers and I/O get their turn. */
const BURST_BYTES = 64 * 1024;

class CallerSocket extends EventEmitter {
  #id;
  #isHead;
  #isAnswered = false;
  #burst = 0;
  /** @type {import("../net/idle-timer.js") | undefined} */
  #timer;
  readable = true;
  writable = true;
  destroyed = false;

  /**
   * @param {number} id the exchange's
   * @param {string} method
   * @param {Record<string, any>} headers
   */
  constructor(id, method, headers) {
    super();
    this.#id = id;
    this.#isHead = method === "HEAD";
    // The router appends its client's address as the last entry.
    this.remoteAddress = headers["x-forwarded-for"]?.split(", ").at(-1);
    if (headers["x-forwarded-proto"] === "https") this.encrypted = true;
  }

  get remoteFamily() {
    return this.remoteAddress?.includes(":") ? "IPv6" : "IPv4";
  }

  get [EXCHANGE_ID]() {
    return this.#id;
  }

  get writableLength() {
    return io.unsent(this.#id);
  }

  get localPort() {
    return this.address().port;
  }

  address() {
    return { address: this.localAddress, family: "IPv4", port: this.server?.address()?.port ?? 0 };
  }

  /**
   * Returns whether the writer may go on.
   * @param {{ status: number, fields: string[] } | undefined} head
   * @param {string | Uint8Array} chunk
   * @param {boolean} isLast
   * @param {(() => void) | undefined} done called once the chunk has been sent, or never can be
   */
  [CARRY](head, chunk, isLast, done) {
    const wantsMore = this.#send(head, chunk, isLast);
    if (done) io.onWritable(this.#id, done);
    return wantsMore;
  }

  /** @param {{ status: number, fields: string[] } | undefined} head @param {string | Uint8Array} chunk @param {boolean} isLast */
  #send(head, chunk, isLast) {
    if (this.destroyed) return false;
    // The host measures a whole body, but the answer to HEAD must keep the length that it was given.
    if (head && isLast && !this.#isHead) {
      native.respond(this.#id, head.status, head.fields, chunk);
      return (this.#isAnswered = true);
    }
    if (head) native.respond(this.#id, head.status, head.fields);
    const isHeard = chunk.length === 0 || native.write(this.#id, chunk);
    if (isLast) native.finish(this.#id);
    if (isLast) return (this.#isAnswered = true);
    if (!isHeard) this.hangUp();
    this.#timer?.restart();
    return isHeard && this.#hasRoomAfter(chunk.length);
  }

  /** @param {number} length */
  #hasRoomAfter(length) {
    const hadRoom = this.#burst < BURST_BYTES;
    this.#burst += io.isFull(this.#id) ? BURST_BYTES : length;
    if (this.#burst < BURST_BYTES) return true;
    if (hadRoom) timers.start(() => io.onWritable(this.#id, () => this.#drain()), 0);
    return false;
  }

  #drain() {
    const response = this._httpMessage;
    this.#burst = 0;
    if (this.destroyed || !response?.writableNeedDrain) return;
    response.writableNeedDrain = false;
    response.emit("drain");
  }

  /** Ends a request whose caller has left. The instance gets one more turn, for the work that `close` sets off. */
  hangUp() {
    if (this.destroyed || this.#isAnswered) return;
    this.#isAnswered = true;
    io.linger(this.#id, 1);
    native.finish(this.#id);
    this.destroy();
    timers.start(() => io.linger(this.#id, -1), 0);
  }

  /** @param {any} [error] */
  destroy(error) {
    if (this.destroyed) return this;
    this.destroyed = true;
    this.readable = this.writable = false;
    this.#timer?.set(0);
    if (!this.#isAnswered) native.fail(this.#id, `the server closed the connection before it finished its response${error ? `: ${error}` : ""}`);
    nextTick(() => {
      if (error && this.listenerCount("error") > 0) this.emit("error", error);
      this.emit("close", Boolean(error));
    });
    return this;
  }

  /** @param {unknown} [chunk] */
  end(chunk) {
    return chunk && typeof chunk !== "function" ? this.write() : this.destroy();
  }

  destroySoon() {
    this.destroy();
  }

  write() {
    throw require("../internal/errors.js").unsupported("Writing to a request's socket", "Scission owns the connection, so write to the response");
  }

  /** @param {number} milliseconds @param {Function} [callback] */
  setTimeout(milliseconds, callback) {
    this.timeout = milliseconds;
    if (this.destroyed || (!milliseconds && !this.#timer)) return this;
    (this.#timer ??= new (require("../net/idle-timer.js"))(() => this.emit("timeout"))).set(milliseconds);
    return callback ? this.once("timeout", callback) : this;
  }
}

Object.assign(CallerSocket.prototype, { localAddress: "127.0.0.1", connecting: false });

// These only tune a connection.
for (const name of ["cork", "uncork", "pause", "resume", "ref", "unref", "setKeepAlive", "setNoDelay"]) {
  CallerSocket.prototype[name] = function () {
    return this;
  };
}

module.exports = { CARRY, CallerSocket, EXCHANGE_ID };
