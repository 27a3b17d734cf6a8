// TLS over another channel. The host does the cryptography, and this carries its bytes.
"use strict";

const { coded } = require("../internal/errors.js");
const { tlsError } = require("./errors.js");

const tls = require("../internal/native.js").group("tls");

/** The most ciphertext that the host takes in one call. */
const RECEIVE_BYTES = 1 << 20;

/** @typedef {import("../net/tcp.js").Channel} Channel */
/** @typedef {import("../net/tcp.js").ChannelEvent} ChannelEvent */

/** @implements {Channel} */
class TlsChannel {
  /** @type {(event: ChannelEvent) => void} */
  listener = () => {};
  /** The most plaintext in one record, if that is less than TLS allows. */
  maxFragment = Infinity;
  #lower;
  #client;
  #closeClient;
  /** Called when the handshake ends, and then cleared. @type {((session: import("../internal/native.js").TlsSession) => void) | undefined} */
  #onSecure;
  #isReceiving = true;
  #hasEnded = false;
  #isEndWaiting = false;

  /**
   * @param {Channel} lower
   * @param {number} client the handle of the host's client, which this takes over
   * @param {(session: import("../internal/native.js").TlsSession) => void} onSecure
   */
  constructor(lower, client, onSecure) {
    this.#lower = lower;
    this.#client = client;
    this.#closeClient = tls.closer(client);
    this.#onSecure = onSecure;
    lower.listener = (event) => this.receive(event);
  }

  startHandshake() {
    this.#lower.setReading(true);
    this.#lower.write(tls.pending(this.#client));
  }

  /** @param {ChannelEvent} event */
  receive(event) {
    if (event instanceof Uint8Array) {
      if (event.length <= RECEIVE_BYTES) return this.#decrypt(event);
      for (let at = 0; at < event.length; at += RECEIVE_BYTES) this.#decrypt(event.subarray(at, at + RECEIVE_BYTES));
    } else if (event === null) {
      this.#endData();
    } else if (event !== true || !this.#onSecure) {
      this.listener(event);
    }
  }

  /** @param {Uint8Array} ciphertext */
  #decrypt(ciphertext) {
    if (!this.#isReceiving) return;
    let progress;
    try {
      progress = tls.receive(this.#client, ciphertext);
    } catch (failure) {
      this.#isReceiving = false;
      if (!this.#hasEnded) this.#lower.write(tls.pending(this.#client));
      return this.listener(tlsError(failure));
    }
    // Destructuring an array is slow in this engine.
    const { 0: plaintext, 1: reply, 2: isHandshaking, 3: isClosed } = progress;
    if (reply && !this.#hasEnded) this.#lower.write(reply);
    if (this.#onSecure && !isHandshaking) this.#finishHandshake(this.#onSecure);
    if (plaintext && this.#isReceiving) this.listener(plaintext);
    if (isClosed) this.#endData();
  }

  /** @param {(session: import("../internal/native.js").TlsSession) => void} onSecure */
  #finishHandshake(onSecure) {
    this.#onSecure = undefined;
    onSecure(/** @type {import("../internal/native.js").TlsSession} */ (tls.session(this.#client)));
    if (this.#isEndWaiting && this.#isReceiving) this.listener(true);
  }

  #endData() {
    if (!this.#isReceiving) return;
    this.#isReceiving = false;
    this.listener(this.#onSecure ? coded(Error, "ECONNRESET", "Client network socket disconnected before secure TLS connection was established") : null);
  }

  /** @param {Uint8Array} bytes */
  write(bytes) {
    try {
      for (; bytes.length > this.maxFragment; bytes = bytes.subarray(this.maxFragment)) this.#lower.write(tls.send(this.#client, bytes.subarray(0, this.maxFragment)));
      return this.#lower.write(tls.send(this.#client, bytes));
    } catch (failure) {
      process.nextTick(this.listener, tlsError(failure));
      return false;
    }
  }

  end() {
    if ((this.#isEndWaiting = Boolean(this.#onSecure))) return false;
    if (!this.#hasEnded) this.#lower.write(tls.end(this.#client));
    this.#hasEnded = true;
    return this.#lower.end();
  }

  close() {
    this.#isReceiving = false;
    this.#closeClient();
    this.#lower.close();
  }

  /** @param {boolean} isReading */
  setReading(isReading) {
    this.#lower.setReading(isReading);
  }

  /** @param {boolean} isHeld */
  hold(isHeld) {
    this.#lower.hold(isHeld);
  }

  /** @param {boolean} isEnabled @param {number} idleSeconds */
  keepAlive(isEnabled, idleSeconds) {
    this.#lower.keepAlive(isEnabled, idleSeconds);
  }

  /** @param {number} length @param {string} label @param {Uint8Array | undefined} context */
  keyingMaterial(length, label, context) {
    try {
      return tls.keyingMaterial(this.#client, length, label, context);
    } catch (failure) {
      throw tlsError(failure);
    }
  }
}

module.exports = TlsChannel;
