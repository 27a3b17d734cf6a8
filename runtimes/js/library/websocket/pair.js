// Workers' WebSocketPair: two ends, each of which receives what the other sends. A response can give one to the caller.
"use strict";

const { isBinary, toBytes, view } = require("../internal/bytes.js");
const { Blob, bytesOf } = require("../web/blob.js");
const { STATE } = require("../web/body.js");
const { CloseEvent, ErrorEvent, MessageEvent } = require("../web/event-kinds.js");
const { EventTarget, fire } = require("../web/events.js");
const { Response } = require("../web/response.js");
const { INTERNAL, checkInternal, defineAttribute, defineInterface } = require("../web/webidl.js");
const { MAX_REASON_BYTES, STATES, WebSocket } = require("../web/websocket.js");

const timers = require("../internal/native.js").group("timers");

/**
 * What passes between the ends: a message, a close frame, or the failure of a connection.
 * @typedef {string | Uint8Array<ArrayBuffer> | { code: number, reason: string } | Error} Item
 */
/**
 * What stands in for an end that a response has given to the caller.
 * @typedef {{ take(item: Item): void, resume(): void }} Remote
 */

const [NO_STATUS, ABNORMAL] = [1005, 1006];

/** RFC 6455 reserves the others, and a peer takes them for an error. @param {number} code */
const isSendable = (code) => (code >= 1000 && code <= 1014 && !(code >= 1004 && code <= ABNORMAL)) || (code >= 3000 && code <= 4999);

/**
 * Has `remote` take the place of an end. Returns what gives the other end an item, and says whether it is ready for more.
 * @type {(end: unknown, remote: Remote) => (item: Item) => boolean}
 */
let replaceEnd;
/** @type {(end: any) => void} */
let checkUnused;
/** @type {() => End[]} */
let makeEnds;

class End extends EventTarget {
  /** @type {End} */
  #peer = this;
  /** @type {Remote | undefined} */
  #remote;
  /** What has arrived, and has yet to be dispatched. @type {Item[]} */
  #inbox = [];
  #isAccepted = false;
  #allowsHalfOpen = false;
  #hasSentClose = false;
  #hasReceivedClose = false;
  #isBroken = false;
  #binaryType = "blob";

  static {
    makeEnds = () => {
      const [one, other] = [new End(INTERNAL), new End(INTERNAL)];
      [one.#peer, other.#peer] = [other, one];
      return [one, other];
    };
    checkUnused = (end) => {
      if (!(#peer in Object(end))) throw new TypeError("A response's webSocket must be one end of a WebSocketPair");
      if (end.#isAccepted) throw new TypeError("A response cannot return the WebSocket that accept() was called on; return the pair's other end");
      if (end.#remote || end.#peer.#remote) throw new TypeError("This WebSocketPair has already been used in a response");
    };
    replaceEnd = (/** @type {any} */ end, remote) => {
      /** @type {End} */
      const peer = end.#peer;
      end.#remote = remote;
      for (const item of end.#inbox.splice(0)) remote.take(item);
      return (item) => {
        if (peer.#isAccepted && peer.#inbox.length === 0) peer.#dispatch(item);
        else peer.#inbox.push(item);
        return peer.#inbox.length === 0;
      };
    };
  }

  /** @param {unknown} key */
  constructor(key) {
    checkInternal(key);
    super();
  }

  /** @param {{ allowHalfOpen?: boolean }} [options] */
  accept(options) {
    if (this.#remote) throw new TypeError("Can't accept() a WebSocket that was already used in a response.");
    if (this.#isAccepted) return;
    [this.#isAccepted, this.#allowsHalfOpen] = [true, Boolean(options?.allowHalfOpen)];
    if (this.#inbox.length > 0) this.#dispatchLater();
  }

  /** @param {unknown} data */
  send(data) {
    if (this.#hasSentClose) throw new TypeError("Can't call WebSocket send() after close().");
    this.#checkAccepted();
    // The caller may change its bytes while they wait to be sent.
    this.#transmit((isBinary(data) ? view(data) : bytesOf(data))?.slice() ?? String(data).toWellFormed());
  }

  /** @param {unknown} [code] @param {unknown} [reason] */
  close(code = undefined, reason = undefined) {
    if (this.#hasSentClose || this.#isBroken) return;
    this.#checkAccepted();
    const [number, text] = [Math.trunc(Number(code)), String(reason ?? "")];
    if (code !== undefined && !isSendable(number)) throw new DOMException(`Invalid WebSocket close code: ${code}.`, "InvalidAccessError");
    if (code === undefined && text) throw new DOMException("A WebSocket's close reason needs a code.", "InvalidAccessError");
    if (toBytes(text).length > MAX_REASON_BYTES) throw new DOMException(`A WebSocket's close reason may have at most ${MAX_REASON_BYTES} bytes.`, "SyntaxError");
    this.#sendClose({ code: code === undefined ? NO_STATUS : number, reason: text });
  }

  #checkAccepted() {
    if (!this.#isAccepted) throw new TypeError("You must call accept() on this WebSocket before sending messages.");
  }

  /** @param {{ code: number, reason: string }} frame */
  #sendClose(frame) {
    this.#hasSentClose = true;
    this.#transmit(frame);
  }

  /** @param {Item} item */
  #transmit(item) {
    const peer = this.#peer;
    if (peer.#remote) peer.#remote.take(item);
    else if (peer.#inbox.push(item) === 1 && peer.#isAccepted) peer.#dispatchLater();
  }

  /** Promises settle between messages. */
  #dispatchLater() {
    timers.start(() => {
      const item = /** @type {Item} */ (this.#inbox.shift());
      if (this.#inbox.length > 0) this.#dispatchLater();
      else this.#peer.#remote?.resume();
      this.#dispatch(item);
    }, 0);
  }

  /** @param {Item} item */
  #dispatch(item) {
    if (this.#hasReceivedClose || this.#isBroken) return;
    if (typeof item === "string" || item instanceof Uint8Array) {
      fire(this, new MessageEvent("message", { data: typeof item === "string" ? item : this.#binaryType === "blob" ? new Blob([item]) : item.buffer }));
    } else if (item instanceof Error) {
      this.#isBroken = true;
      fire(this, new ErrorEvent("error", { error: item, message: item.message }));
    } else {
      [this.#hasReceivedClose, this.#isBroken] = [true, item.code === ABNORMAL];
      if (!this.#hasSentClose && !this.#isBroken && !this.#allowsHalfOpen) this.#sendClose(item);
      fire(this, new CloseEvent("close", { ...item, wasClean: !this.#isBroken }));
    }
  }

  get readyState() {
    if (this.#isBroken || (this.#hasSentClose && this.#hasReceivedClose)) return STATES.CLOSED;
    return this.#hasSentClose || this.#hasReceivedClose ? STATES.CLOSING : STATES.OPEN;
  }

  get binaryType() {
    return this.#binaryType;
  }

  set binaryType(type) {
    if (type === "blob" || type === "arraybuffer") this.#binaryType = type;
  }
}

defineInterface(Object.defineProperty(End, "name", { value: "WebSocket" }));
// An end is a WebSocket to `instanceof`, and inherits the constants and the `on…` attributes.
Object.setPrototypeOf(End.prototype, WebSocket.prototype);
for (const [name, value] of Object.entries({ url: null, protocol: "", extensions: "", bufferedAmount: 0 })) Object.defineProperty(End.prototype, name, { value, enumerable: true });
for (const [name, value] of Object.entries(STATES)) Object.defineProperty(WebSocket, `READY_STATE_${name}`, { value });
defineAttribute(Response, "webSocket", (response) => response[STATE].webSocket ?? null);

class WebSocketPair {
  constructor() {
    Object.assign(this, makeEnds());
  }

  [Symbol.iterator]() {
    return Object.values(this).values();
  }
}

module.exports = { ABNORMAL, NO_STATUS, WebSocketPair, checkUnused, replaceEnd };
