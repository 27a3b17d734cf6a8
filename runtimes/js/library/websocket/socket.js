// The net.Socket that a server gets with a WebSocket's handshake.
"use strict";

const { toBytes } = require("../internal/bytes.js");
const native = require("../internal/native.js");
const Socket = require("../net/socket.js");
const ExchangeChannel = require("./channel.js");
const { closeIfStuck, inflateApart } = require("./isolation.js");

const io = native.group("io");

/** @typedef {(error?: Error | null) => void} Done */

/** The unprivileged ports, one of which stands in for the caller's. */
const [FIRST_PORT, PORT_COUNT] = [1024, 64_512];

class UpgradeSocket extends Socket {
  #id;
  #channel;
  /** What has been written since the host's buffer filled. @type {{ length: number, callbacks: Done[] } | undefined} */
  #backlog;

  /**
   * @param {number} id the exchange's
   * @param {Record<string, any>} headers the handshake's
   * @param {number} port the server's
   */
  constructor(id, headers, port) {
    super({ allowHalfOpen: true });
    this.#id = id;
    this.#channel = new ExchangeChannel(id);
    // The router appends its client's address as the last entry. Programs tell connections apart by their ports.
    const address = headers["x-forwarded-for"]?.split(", ").at(-1);
    const remote = { address, family: address?.includes(":") ? "IPv6" : "IPv4", port: FIRST_PORT + (id % PORT_COUNT) };
    this._attach(this.#channel, { local: { address: "127.0.0.1", family: "IPv4", port }, remote });
    this._carry();
    if (headers["x-forwarded-proto"] === "https") this.encrypted = true;
  }

  /** @param {Uint8Array | null} chunk @param {any} [encoding] */
  push(chunk, encoding) {
    if (this.bytesRead === chunk?.length) inflateApart(this, this.#id);
    if (chunk === null && this.#channel.isOver) this.allowHalfOpen = false;
    return super.push(chunk, encoding);
  }

  /**
   * A backlog waits in the loader's queue, which is compact and has a limit, and only its length is kept in the stream.
   * @param {any} chunk @param {any} [encoding] @param {any} [callback]
   */
  write(chunk, encoding, callback) {
    const backlog = this.#backlog;
    if (!backlog || !this.writable) return super.write(chunk, encoding, callback);
    const [bytes, done] = typeof encoding === "function" ? [toBytes(chunk, undefined, "chunk"), encoding] : [toBytes(chunk, encoding, "chunk"), callback];
    const state = /** @type {any} */ (this)._writableState;
    native.write(this.#id, bytes);
    backlog.length += bytes.length;
    if (done) backlog.callbacks.push(done);
    state.length += bytes.length;
    state.needDrain ||= state.length >= state.highWaterMark;
    return !state.needDrain;
  }

  /** @param {Uint8Array} bytes @param {unknown} encoding @param {Done} done */
  _write(bytes, encoding, done) {
    let isDone = false;
    super._write(bytes, encoding, (error) => {
      const backlog = this.#backlog;
      [isDone, this.#backlog] = [true, undefined];
      if (!backlog) return done(error);
      /** @type {any} */ (this)._writableState.length -= backlog.length;
      done(error);
      for (const callback of backlog.callbacks) callback(error ?? null);
    });
    if (!isDone) this.#backlog = { length: 0, callbacks: [] };
  }

  /**
   * Whoever destroys the socket, its last events belong to its own request.
   * @param {Error | null} error @param {Done} done
   */
  _destroy(error, done) {
    io.later(this.#id, () => {
      if (error) closeIfStuck(this);
      // A caller that leaves is no fault of a program that does not listen for it.
      const isExpected = Object(error).syscall === "read" && this.listenerCount("error") === 0;
      super._destroy(isExpected ? null : error, done);
    });
    this.#channel.close();
  }
}

module.exports = UpgradeSocket;
