// Turns the parts of a response into the events of Node's client, whichever way they came.
"use strict";

const { IncomingMessage, collectInAnyCase } = require("./messages.js");

/** @typedef {{ status: number, reason: string, minorVersion: number, headers: string[] }} Head */

/** @param {Head} head */
const fieldsOf = ({ status, reason, minorVersion, headers }) => ({
  statusCode: status,
  statusMessage: reason,
  httpVersion: `1.${minorVersion}`,
  httpVersionMajor: 1,
  httpVersionMinor: minorVersion,
  headers: collectInAnyCase(headers),
  rawHeaders: headers,
});

class Receiver {
  #request;

  /** @param {any} request */
  constructor(request) {
    this.#request = request;
  }

  /** @param {Head} head */
  #message(head) {
    const request = this.#request;
    return (request.res = Object.assign(new IncomingMessage(request.socket), { req: request }, fieldsOf(head)));
  }

  /** @param {Head} head of a 1xx response */
  information(head) {
    if (head.status === 100) this.#request.emit("continue");
    this.#request.emit("information", fieldsOf(head));
  }

  /**
   * @param {Head} head
   * @param {() => void} read asks for more of the body
   */
  head(head, read) {
    const message = Object.assign(this.#message(head), { _read: read });
    // Ending at `end` frees the socket before the reader can make its next request.
    for (const event of ["end", "close"]) message.once(event, () => this.#request.destroy());
    if (!this.#request.emit("response", message)) message.resume();
  }

  /**
   * Returns whether the reader wants more.
   * @param {Uint8Array} chunk
   */
  data(chunk) {
    return this.#request.res.push(chunk);
  }

  /** @param {string[]} trailers */
  end(trailers) {
    Object.assign(this.#request.res, { complete: true, rawTrailers: trailers, trailers: collectInAnyCase(trailers) }).push(null);
  }

  /**
   * Hands the socket to whoever asked for an upgrade or a tunnel.
   * @param {Head} head
   * @param {Uint8Array} rest what came after the head
   */
  takeOver(head, rest) {
    const request = this.#request;
    const message = Object.assign(this.#message(head), { complete: true, upgrade: true });
    message.push(null);
    request.destroy();
    if (!request.emit(request.method === "CONNECT" ? "connect" : "upgrade", message, request.socket, rest)) request.socket.destroy();
  }
}

module.exports = { Receiver };
