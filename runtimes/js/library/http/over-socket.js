// Carries a request of Node's client as HTTP/1.1, over a socket or any other duplex stream.
"use strict";

const { toBuffer } = require("../internal/bytes.js");
const { ResponseParser } = require("./response-parser.js");

/** A kept socket that the server ends, or writes to unasked, is of no more use. @this {any} */
function closeIdle() {
  this.destroy();
}

/** The request has already reported why its socket is being closed. */
function ignore() {}

class OverSocket {
  #request;
  #receiver;
  #parser;
  #listeners;
  #isChunked = false;
  #isSent = false;
  #isReceived = false;
  #keepsAlive = false;
  #isDetached = false;

  /**
   * @param {any} request
   * @param {any} socket
   * @param {InstanceType<typeof import("./receiver.js").Receiver>} receiver
   * @param {(listener: (...values: any[]) => void) => Function} bind ties a listener to the request's async context
   */
  constructor(request, socket, receiver, bind) {
    this.#request = request;
    this.#receiver = receiver;
    this.#parser = new ResponseParser(request.method, request.maxHeaderSize || require("../node/http.js").maxHeaderSize, Boolean(request.insecureHTTPParser));
    this.socket = socket;
    this.#listeners = Object.entries({
      data: bind((bytes) => this.#parse(bytes)),
      end: bind(() => this.#parse(null)),
      close: bind(() => this.#parse(null)),
      error: bind((error) => this.#isReceived || request.destroy(error)),
    });
    socket._httpMessage = request;
    socket.off("data", closeIdle).off("end", closeIdle);
    for (const [event, listener] of this.#listeners) socket.on(event, listener);
  }

  /** @param {Uint8Array | null} bytes */
  #parse(bytes) {
    if (this.#isReceived) return void (this.#keepsAlive = false);
    this.#parser.push(bytes);
    for (let part; !this.#isDetached && (part = this.#nextPart()); ) {
      if (part.head) this.#receiveHead(part.head);
      else if (part.data && !this.#receiver.data(toBuffer(part.data))) this.socket.pause();
      else if (part.trailers) this.#receiveEnd(part.trailers);
    }
    if (!bytes && !this.#isReceived) this.#request.destroy();
  }

  #nextPart() {
    try {
      return this.#parser.next();
    } catch (error) {
      return void this.#request.destroy(error);
    }
  }

  /** @param {import("./response-parser.js").Head} head */
  #receiveHead(head) {
    this.#keepsAlive = head.keepsAlive;
    if (head.switchesProtocol) {
      this.#detach();
      this.socket.emit("agentRemove");
      // The stream must keep what arrives until its new owner reads.
      this.socket.readableFlowing = null;
      this.#receiver.takeOver(head, toBuffer(this.#parser.rest));
    } else if (head.status < 200) {
      this.#receiver.information(head);
    } else {
      this.#receiver.head(head, () => this.#isDetached || this.socket.resume());
    }
  }

  /** @param {string[]} trailers */
  #receiveEnd(trailers) {
    this.#isReceived = true;
    this.#keepsAlive &&= this.#parser.rest.length === 0;
    this.socket.resume();
    this.#receiver.end(trailers);
  }

  sendHead() {
    this.#isChunked = this.#request.chunkedEncoding;
    // The head and the start of the body leave together.
    this.socket.cork?.();
    process.nextTick(() => this.socket.uncork?.());
    this.#send([this.#request._header], () => {});
  }

  /** @param {Uint8Array} chunk @param {() => void} done */
  write(chunk, done) {
    this.#send(this.#isChunked ? [`${chunk.length.toString(16)}\r\n`, chunk, "\r\n"] : [chunk], done);
  }

  /** @param {() => void} done */
  finish(done) {
    this.#isSent = true;
    this.#send([this.#isChunked ? "0\r\n\r\n" : ""], done);
  }

  /**
   * A write that fails is reported by the socket's `error`.
   * @param {(string | Uint8Array)[]} parts
   * @param {() => void} done
   */
  #send(parts, done) {
    // A proxy agent replays a refusal from a socket that cannot be written to.
    if (!this.socket.writable) return done();
    this.socket.cork?.();
    for (const part of parts.slice(0, -1)) this.socket.write(part, "latin1");
    this.socket.write(parts.at(-1), "latin1", (/** @type {unknown} */ error) => error || done());
    this.socket.uncork?.();
  }

  #detach() {
    this.#isDetached = true;
    for (const [event, listener] of this.#listeners) this.socket.off(event, listener);
  }

  /** Gives the socket back to its agent if both messages are whole, and otherwise closes it. */
  close() {
    if (this.#isDetached) return;
    this.#detach();
    if (this.#isSent && this.#isReceived && this.#keepsAlive && this.#request.shouldKeepAlive) this.socket.on("data", closeIdle).on("end", closeIdle).emit("free");
    else this.socket.on("error", ignore).destroy();
  }
}

module.exports = { OverSocket };
