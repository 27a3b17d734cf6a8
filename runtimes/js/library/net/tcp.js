// One TCP connection, as a channel.
"use strict";

const { systemError } = require("./errors.js");

const io = require("../internal/native.js").group("io");
const tcp = require("../internal/native.js").group("tcp");

/**
 * Data; null at the end of the data; true when there is room to write again; or an error.
 * @typedef {Uint8Array<ArrayBuffer> | null | true | Error} ChannelEvent
 */

/**
 * What carries a socket's bytes: TCP, TLS over another channel, or a stream.
 * @typedef {object} Channel
 * @property {(event: ChannelEvent) => void} listener
 * @property {(bytes: Uint8Array) => boolean} write takes all the bytes; after false, wait for room before writing more
 * @property {() => boolean} end after false, wait for room and call it again
 * @property {() => void} close
 * @property {(isReading: boolean) => void} setReading
 * @property {(isHeld: boolean) => void} hold
 * @property {(isEnabled: boolean, idleSeconds: number) => void} keepAlive
 */

/** @typedef {{ address: string, family: string, port: number }} Endpoint */

/** @type {(address: string, port: number) => Endpoint} */
const endpoint = (address, port) => ({ address, family: address.includes(":") ? "IPv6" : "IPv4", port });

/** @implements {Channel} */
class TcpChannel {
  /** @type {(event: ChannelEvent) => void} */
  listener = () => {};
  /** @type {Endpoint | undefined} */
  local;
  #handle = 0;
  #isClosed = false;

  /** @param {string} address @param {number} port */
  constructor(address, port) {
    this.remote = endpoint(address, port);
  }

  /**
   * Calls back with Node's error code if it fails, and not at all if the channel is closed first.
   * @param {(code?: string) => void} done
   */
  open(done) {
    const relay = (/** @type {import("../internal/native.js").TcpEvent} */ event) => this.listener(typeof event === "string" ? systemError(event === "EPIPE" ? "write" : "read", event) : event);
    const advance = () => {
      if (this.#isClosed) return;
      let local;
      try {
        this.#handle ||= tcp.connect(this.remote.address, this.remote.port);
        local = tcp.finishConnecting(this.#handle, relay);
      } catch (error) {
        return done(/** @type {{ code: string }} */ (error).code);
      }
      if (!local) return io.wait(this.#handle, advance);
      this.local = endpoint(...local);
      done();
    };
    tcp.beforeDialling(advance);
  }

  /** @param {Uint8Array} bytes */
  write(bytes) {
    return tcp.write(this.#handle, bytes);
  }

  end() {
    return tcp.end(this.#handle);
  }

  close() {
    this.#isClosed = true;
    if (this.local) tcp.close(this.#handle);
    else tcp.cancel(this.#handle);
  }

  /** @param {boolean} isReading */
  setReading(isReading) {
    tcp.setReading(this.#handle, isReading);
  }

  /** @param {boolean} isHeld */
  hold(isHeld) {
    tcp.hold(this.#handle, isHeld);
  }

  /** @param {boolean} isEnabled @param {number} idleSeconds */
  keepAlive(isEnabled, idleSeconds) {
    tcp.keepAlive(this.#handle, isEnabled, idleSeconds);
  }
}

module.exports = TcpChannel;
