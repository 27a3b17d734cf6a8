// A handshake's exchange, as a channel. A server writes its answer as HTTP/1.1 text, which this gives to the host in parts.
// After a 101, bytes pass unchanged. Every event runs in the exchange's own async context.
"use strict";

const { ResponseParser } = require("../http/response-parser.js");
const native = require("../internal/native.js");
const { systemError } = require("../net/errors.js");

const io = native.group("io");

/** @typedef {import("../net/tcp.js").Channel} Channel */

/** Node sets no limit on what a server writes, so this is only a bound on memory. */
const MAX_HEAD_BYTES = 1024 * 1024;

/** @implements {Channel} */
class ExchangeChannel {
  /** @type {Channel["listener"]} */
  listener = () => {};
  #id;
  /** @type {"handshake" | "refusing" | "upgraded" | "ended" | "closed"} */
  #state = "handshake";
  /** @type {InstanceType<typeof ResponseParser> | undefined} */
  #parser = new ResponseParser("GET", MAX_HEAD_BYTES, true);
  #isReading = false;
  #isReadPending = false;

  /** @param {number} id the exchange's */
  constructor(id) {
    this.#id = id;
    io.watchCaller(id, () => this.#break());
    // A listener of `close` may go on to write to a database.
    io.finishWork(id);
  }

  /** Whether nothing more can pass in either direction. */
  get isOver() {
    return this.#state === "ended" || this.#state === "closed";
  }

  /** @param {Uint8Array} bytes */
  write(bytes) {
    if (this.#state === "upgraded") native.write(this.#id, bytes);
    else if (!this.isOver) this.#answer(bytes);
    if (!io.isFull(this.#id)) return true;
    io.onWritable(this.#id, () => this.#state === "closed" || this.listener(true));
    return false;
  }

  /** @param {Uint8Array} bytes */
  #answer(bytes) {
    const parser = /** @type {InstanceType<typeof ResponseParser>} */ (this.#parser);
    parser.push(bytes);
    try {
      for (let part; (part = parser.next()); ) {
        if (part.data) native.write(this.#id, part.data);
        else if (part.trailers) this.end();
        else if (part.head?.status === 101) this.#upgrade(part.head.headers, parser.rest);
        else if (part.head && part.head.status >= 200) this.#refuse(part.head);
      }
    } catch (error) {
      native.fail(this.#id, `the server's answer to a WebSocket's handshake is invalid: ${Object(error).message}`);
    }
  }

  /** @param {string[]} headers @param {Uint8Array} rest what was written after the head */
  #upgrade(headers, rest) {
    io.upgrade(this.#id, headers);
    [this.#state, this.#parser] = ["upgraded", undefined];
    if (rest.length > 0) native.write(this.#id, rest);
    this.#readLater();
  }

  /** @param {{ status: number, headers: string[] }} head */
  #refuse({ status, headers }) {
    native.respond(this.#id, status, headers);
    this.#state = "refusing";
  }

  /** The host closes both directions together, so the input ends too. */
  end() {
    if (this.isOver) return true;
    io.later(this.#id, () => this.listener(null));
    this.#finish();
    this.#state = "ended";
    return true;
  }

  close() {
    const unsent = this.isOver ? 0 : io.unsent(this.#id);
    if (unsent > 0) native.fail(this.#id, `the server destroyed a connection that had ${unsent} bytes unsent`);
    else if (!this.isOver) this.#finish();
    this.#state = "closed";
  }

  #finish() {
    if (this.#state === "handshake") native.fail(this.#id, "the server closed the connection without answering its WebSocket handshake");
    else native.finish(this.#id);
  }

  #break() {
    if (this.#state === "closed") return;
    // A caller that has left is owed no answer, but the exchange must still end.
    native.finish(this.#id);
    this.#state = "closed";
    this.listener(systemError("read", "ECONNRESET"));
  }

  /** @param {boolean} isReading */
  setReading(isReading) {
    this.#isReading = isReading;
    this.#readLater();
  }

  /** One read in each turn of the event loop keeps a peer that never pauses from delaying the others. */
  #readLater() {
    if (this.#isReadPending || !this.#isReading || this.#state !== "upgraded") return;
    this.#isReadPending = true;
    io.later(this.#id, this.#read);
  }

  #read = () => {
    this.#isReadPending = false;
    if (!this.#isReading || this.#state !== "upgraded") return;
    let bytes;
    try {
      bytes = io.receive(this.#id);
    } catch {
      return this.#break();
    }
    if (bytes?.length === 0) {
      this.#isReadPending = true;
      return io.onReadable(this.#id, this.#read);
    }
    if (bytes) this.#readLater();
    this.listener(bytes);
  };

  /** The host keeps the instance, and the caller's connection, alive. */
  hold() {}

  keepAlive() {}
}

module.exports = ExchangeChannel;
