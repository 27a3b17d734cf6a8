// net.Socket: a stream over a channel. TLSSocket extends it through `_opened`, `_attach`, `_carry` and `_lend`.
"use strict";

const { Buffer } = require("node:buffer");
const { Duplex, addAbortSignal } = require("node:stream");
const { coded, outOfRange, unsupported, wrongType } = require("../internal/errors.js");
const { Dial, parseArguments } = require("./dial.js");
const { systemError } = require("./errors.js");
const IdleTimer = require("./idle-timer.js");
const { isIP } = require("./ip.js");

/** @typedef {import("./tcp.js").Channel} Channel */
/** @typedef {import("./tcp.js").Endpoint} Endpoint */
/** @typedef {(error?: Error | null) => void} Done */

class Socket extends Duplex {
  connecting = false;
  bytesRead = 0;
  /** @type {number | undefined} */
  timeout;
  /** The name that `connect` was given, under Node's name for it. @type {string | null} */
  _host = null;
  /** @type {InstanceType<typeof Dial> | undefined} */
  #dial;
  /** @type {Channel | undefined} */
  #channel;
  /** @type {{ local?: Endpoint, remote?: Endpoint }} */
  #endpoints = {};
  /** Whether the channel may carry the stream's bytes. It may not during a TLS handshake, or once it is lent. */
  #isStarted = false;
  #isReading = false;
  #isHeld = true;
  /** @type {[isEnabled: boolean, idleSeconds: number] | undefined} */
  #keepAlive;
  /** The write or the ending that waits for the channel. @type {{ resume(): void, done: Done } | undefined} */
  #blocked;
  #bytesSent = 0;
  #idle = new IdleTimer(() => this.emit("timeout"));
  /** The timer of the socket that lent the channel. @type {IdleTimer | undefined} */
  #lenderIdle;
  /** @type {{ buffer: Uint8Array | (() => Uint8Array), callback(length: number, buffer: Uint8Array): unknown } | undefined} */
  #onread;

  /** @param {any} [options] */
  constructor(options) {
    const { allowHalfOpen, fd, highWaterMark, readableHighWaterMark, writableHighWaterMark, keepAlive, keepAliveInitialDelay, onread, signal } = options ?? {};
    if (fd !== undefined) throw unsupported("A socket over a file descriptor");
    super({ allowHalfOpen: Boolean(allowHalfOpen), emitClose: false, highWaterMark, readableHighWaterMark, writableHighWaterMark });
    if (keepAlive) this.setKeepAlive(true, keepAliveInitialDelay);
    if (onread?.buffer && typeof onread.callback === "function") this.#onread = onread;
    if (signal) addAbortSignal(signal, this);
  }

  /** @param {any[]} values */
  connect(...values) {
    const [options, callback] = parseArguments(values);
    const dial = new Dial(this, options, (outcome) => {
      if (outcome instanceof Error) this.destroy(outcome);
      else this._opened(outcome, outcome);
    });
    if (callback) this.once("connect", callback);
    if (this.#channel || this.connecting) return this.destroy(systemError("connect", this.connecting ? "EALREADY" : "EISCONN"));
    // A socket that has closed can connect again.
    if (this.destroyed && this.#dial) {
      /** @type {any} */ (this)._undestroy();
      this.bytesRead = this.#bytesSent = 0;
    }
    if (this.destroyed) return this;
    [this.#dial, this.connecting] = [dial, true];
    this._host = isIP(options.host) ? null : options.host || "localhost";
    this.#idle.restart();
    dial.start();
    return this;
  }

  /** @param {Channel} channel @param {{ local?: Endpoint, remote?: Endpoint }} endpoints */
  _opened(channel, endpoints) {
    this._attach(channel, endpoints);
    this._carry();
    this.emit("connect");
    this.emit("ready");
  }

  /** @param {Channel} channel @param {{ local?: Endpoint, remote?: Endpoint, idle?: IdleTimer }} origin */
  _attach(channel, { local, remote, idle }) {
    [this.#channel, this.#endpoints, this.#lenderIdle, this.connecting] = [channel, { local, remote }, idle, false];
    channel.listener = (event) => this.#receive(event);
    if (!this.#isHeld) channel.hold(false);
    if (this.#keepAlive) channel.keepAlive(...this.#keepAlive);
    this.#idle.restart();
  }

  /** Lets the channel carry the stream's bytes. */
  _carry() {
    this.#isStarted = true;
    this.#setReading(true);
    this.#unblock();
  }

  /** Hands the channel to a TLS socket. Closing this socket still closes it. */
  _lend() {
    this.#isStarted = false;
    return { channel: /** @type {Channel} */ (this.#channel), ...this.#endpoints, idle: this.#idle };
  }

  /** @param {import("./tcp.js").ChannelEvent} event */
  #receive(event) {
    if (event instanceof Uint8Array) {
      this.#idle.restart();
      this.#lenderIdle?.restart();
      this.bytesRead += event.length;
      if (this.#onread) this.#readInto(this.#onread, event);
      else if (!this.push(Object.setPrototypeOf(event, Buffer.prototype))) this.#setReading(false);
    } else if (event === true) {
      this.#idle.restart();
      this.#unblock();
    } else if (event === null) {
      this.push(null);
      this.read(0);
    } else {
      this.destroy(event);
    }
  }

  /**
   * @param {{ buffer: Uint8Array | (() => Uint8Array), callback(length: number, buffer: Uint8Array): unknown }} onread
   * @param {Uint8Array} bytes
   */
  #readInto({ buffer, callback }, bytes) {
    while (bytes.length > 0 && !this.destroyed) {
      const target = typeof buffer === "function" ? buffer() : buffer;
      const part = bytes.subarray(0, target.length);
      if (part.length === 0) return void this.destroy(systemError("read", "ENOBUFS"));
      target.set(part);
      bytes = bytes.subarray(part.length);
      if (callback.call(this, part.length, target) === false) this.#setReading(false);
    }
  }

  /** @param {boolean} isReading */
  #setReading(isReading) {
    if (this.#isStarted && this.#isReading !== isReading) this.#channel?.setReading((this.#isReading = isReading));
  }

  #unblock() {
    const blocked = this.#blocked;
    this.#blocked = undefined;
    blocked?.resume();
  }

  _read() {
    if (!this.#isReading && !this.#onread) this.#setReading(true);
  }

  pause() {
    if (this.#onread) this.#setReading(false);
    return super.pause();
  }

  resume() {
    if (this.#onread) this.#setReading(true);
    return super.resume();
  }

  /** @param {any} chunk @param {any} [encoding] @param {any} [callback] */
  write(chunk, encoding, callback) {
    if (this.allowHalfOpen || !this.readableEnded || !this.writableEnded) return super.write(chunk, encoding, callback);
    const error = coded(Error, "EPIPE", "This socket has been ended by the other party");
    const done = typeof encoding === "function" ? encoding : callback;
    if (done) process.nextTick(done, error);
    this.destroy(error);
    return false;
  }

  /** @param {Uint8Array} bytes @param {unknown} _encoding @param {Done} done */
  _write(bytes, _encoding, done) {
    if (!this.#isStarted) {
      if (this.connecting || this.#channel || "encrypted" in this) this.#blocked = { resume: () => this._write(bytes, undefined, done), done };
      else done(coded(Error, "ERR_SOCKET_CLOSED", "Socket is closed"));
      return;
    }
    this.#idle.restart();
    this.#lenderIdle?.restart();
    this.#bytesSent += bytes.length;
    if (this.#channel?.write(bytes)) done();
    else this.#blocked = { resume: done, done };
  }

  /** @param {{ chunk: Buffer }[]} writes @param {Done} done */
  _writev(writes, done) {
    let length = 0;
    for (const { chunk } of writes) length += chunk.length;
    const bytes = new Uint8Array(length);
    length = 0;
    for (const { chunk } of writes) {
      bytes.set(chunk, length);
      length += chunk.length;
    }
    this._write(bytes, undefined, done);
  }

  /** @param {Done} done */
  _final(done) {
    if (this.connecting || this.#channel?.end() === false) this.#blocked = { resume: () => this._final(done), done };
    else done();
  }

  /** @param {Error | null} error @param {Done} done */
  _destroy(error, done) {
    const [blocked, wasStarted] = [this.#blocked, this.#isStarted];
    this.#idle.set(0);
    this.#dial?.cancel();
    this.#channel?.close();
    this.#channel = this.#blocked = undefined;
    this.connecting = this.#isStarted = this.#isReading = false;
    done(error);
    setImmediate(() => {
      blocked?.done(wasStarted ? systemError("write", "ECANCELED") : coded(Error, "ERR_SOCKET_CLOSED_BEFORE_CONNECTION", "Socket closed before the connection was established"));
      this.emit("close", Boolean(error));
    });
  }

  destroySoon() {
    if (this.writable) this.end();
    if (this.writableFinished) this.destroy();
    else this.once("finish", this.destroy);
  }

  resetAndDestroy() {
    throw unsupported("socket.resetAndDestroy", "use destroy");
  }

  /** @param {number} milliseconds @param {() => void} [callback] */
  setTimeout(milliseconds, callback) {
    if (this.destroyed) return this;
    if (typeof milliseconds !== "number") throw wrongType("msecs", "of type number", milliseconds);
    if (milliseconds < 0 || !Number.isFinite(milliseconds)) throw outOfRange(`The value of "msecs" is out of range. It must be a non-negative finite number. Received ${milliseconds}`);
    this.#idle.set((this.timeout = milliseconds));
    if (callback !== undefined) this[milliseconds === 0 ? "removeListener" : "once"]("timeout", callback);
    return this;
  }

  /** The host turns Nagle's algorithm off for every socket. */
  setNoDelay() {
    return this;
  }

  setKeepAlive(isEnabled = false, milliseconds = 0) {
    this.#keepAlive = [Boolean(isEnabled), Math.max(~~(milliseconds / 1000), 0)];
    this.#channel?.keepAlive(...this.#keepAlive);
    return this;
  }

  ref() {
    if (!this.#isHeld) this.#channel?.hold(true);
    this.#isHeld = true;
    return this;
  }

  unref() {
    this.#channel?.hold(false);
    this.#isHeld = false;
    return this;
  }

  address() {
    return { ...this.#endpoints.local };
  }

  get pending() {
    return !this.#channel;
  }

  get readyState() {
    if (this.connecting) return "opening";
    return this.readable ? (this.writable ? "open" : "readOnly") : this.writable ? "writeOnly" : "closed";
  }

  get bytesWritten() {
    const { writing, writelen } = /** @type {any} */ (this)._writableState;
    return this.#bytesSent + this.writableLength - (writing && this.#isStarted ? writelen : 0);
  }

  get bufferSize() {
    return this.writableLength;
  }

  get autoSelectFamilyAttemptedAddresses() {
    return this.#dial?.attempted;
  }

  static {
    for (const side of /** @type {const} */ (["local", "remote"])) {
      for (const [name, field] of /** @type {const} */ ([["Address", "address"], ["Family", "family"], ["Port", "port"]])) {
        Object.defineProperty(this.prototype, side + name, {
          configurable: true,
          /** @this {Socket} */
          get() {
            return this.#endpoints[side]?.[field];
          },
        });
      }
    }
  }
}

module.exports = Socket;
