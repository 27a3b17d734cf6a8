// MessageChannel and BroadcastChannel, within the one instance.
"use strict";

const { setImmediate } = require("../node/timers.js");
const { CustomEvent, MessageEvent } = require("./event-kinds.js");
const { EventTarget, LISTENERS_CHANGED, defineHandlers, fire, listenersOf, typesOf } = require("./events.js");
const { cloneWithTransfer, structuredClone } = require("./structured-clone.js");
const { INTERNAL, TRANSFER, checkInternal, defineInterface, missing, toDictionary } = require("./webidl.js");

/** A listener that was added as to an EventEmitter, and so takes the event's value. */
class ValueListener {
  /** @param {Function} callback */
  constructor(callback) {
    this.callback = callback;
  }

  /** @param {any} event */
  handleEvent(event) {
    this.callback.call(event.currentTarget, event instanceof MessageEvent ? Reflect.get(event, "data") : event instanceof CustomEvent ? Reflect.get(event, "detail") : event);
  }
}

/** Node's ports also have the usual methods of an EventEmitter. */
class NodeEventTarget extends EventTarget {
  /** @param {string} type @param {Function} callback */
  on(type, callback) {
    this.addEventListener(type, new ValueListener(callback));
    return this;
  }

  /** @param {string} type @param {Function} callback */
  once(type, callback) {
    this.addEventListener(type, new ValueListener(callback), { once: true });
    return this;
  }

  /** @param {string} type @param {Function} callback */
  off(type, callback) {
    this.removeEventListener(type, listenersOf(this, type).find((listener) => listener.callback === callback) ?? callback);
    return this;
  }

  /** @param {string} [only] */
  removeAllListeners(only) {
    for (const type of only === undefined ? typesOf(this) : [only]) for (const listener of listenersOf(this, type)) this.removeEventListener(type, listener);
    return this;
  }

  /** @param {string} type @param {unknown} value */
  emit(type, value) {
    const isHeard = this.listenerCount(type) > 0;
    this.dispatchEvent(type === "message" ? new MessageEvent(type, { data: value }) : new CustomEvent(type, { detail: value }));
    return isHeard;
  }

  /** @param {string} type */
  listenerCount(type) {
    return listenersOf(this, type).length;
  }

  eventNames() {
    return typesOf(this);
  }
}
Object.assign(NodeEventTarget.prototype, { addListener: NodeEventTarget.prototype.on, removeListener: NodeEventTarget.prototype.off });

/** @type {(one: MessagePort, other: MessagePort) => void} */
let entangle;

class MessagePort extends NodeEventTarget {
  /** @type {MessagePort | undefined} */
  #partner;
  /** The messages that have not been delivered, and then null if the channel has closed. @type {(object | null)[]} */
  #inbox = [];
  #isStarted = false;
  #isHeld = false;

  /** @param {symbol} [key] */
  constructor(key = undefined) {
    checkInternal(key);
    super();
  }

  static {
    entangle = (one, other) => ([one.#partner, other.#partner] = [other, one]);
  }

  /** @param {unknown} message @param {any} [transfer] */
  postMessage(message, transfer = undefined) {
    if (arguments.length < 1) throw missing("message");
    const partner = this.#partner;
    const { copy, successors } = cloneWithTransfer(message, transfer?.[Symbol.iterator] ? transfer : toDictionary(transfer).transfer);
    if (partner) partner.#receive(new MessageEvent("message", { data: copy, ports: successors.filter((item) => item instanceof MessagePort) }));
  }

  /** @param {object | null} event */
  #receive(event) {
    this.#inbox.push(event);
    setImmediate(() => this.#deliver());
  }

  #deliver() {
    if (this.#inbox.length > 0 && (this.#isStarted || this.#inbox[0] === null)) fire(this, this.#inbox.shift() ?? "close");
  }

  start() {
    if (this.#isStarted) return;
    this.#isStarted = true;
    for (const event of this.#inbox.splice(0)) this.#receive(event);
  }

  close() {
    const partner = this.#partner;
    if (!partner) return;
    this.#inbox = [];
    for (const port of [this, partner]) {
      port.#partner = undefined;
      port.#receive(null);
    }
  }

  /** Only this instance can send to a port, so waiting for one never keeps it running. */
  ref() {
    this.#isHeld = true;
  }

  unref() {
    this.#isHeld = false;
  }

  hasRef() {
    return this.#isHeld;
  }

  /** @param {string} type @param {number} count */
  [LISTENERS_CHANGED](type, count) {
    if (type !== "message") return;
    this.#isHeld = count > 0;
    if (count > 0) this.start();
    else this.#isStarted = false;
  }

  [TRANSFER]() {
    if (!this.#partner) return undefined;
    const successor = new MessagePort(INTERNAL);
    entangle(successor, this.#partner);
    [successor.#inbox, this.#inbox, this.#partner] = [this.#inbox, [], undefined];
    return successor;
  }
}

class MessageChannel {
  port1 = new MessagePort(INTERNAL);
  port2 = new MessagePort(INTERNAL);

  constructor() {
    entangle(this.port1, this.port2);
  }
}

/** @type {Set<BroadcastChannel>} */
const openChannels = new Set();

class BroadcastChannel extends EventTarget {
  #name;

  /** @param {unknown} name */
  constructor(name) {
    if (arguments.length < 1) throw missing("name");
    super();
    this.#name = `${name}`;
    openChannels.add(this);
  }

  get name() {
    return this.#name;
  }

  /** @param {unknown} message */
  postMessage(message) {
    if (arguments.length < 1) throw missing("message");
    if (!openChannels.has(this)) throw new DOMException("BroadcastChannel is closed.", "InvalidStateError");
    const data = structuredClone(message);
    for (const channel of openChannels) {
      if (channel === this || channel.#name !== this.#name) continue;
      setImmediate(() => openChannels.has(channel) && fire(channel, new MessageEvent("message", { data: structuredClone(data) })));
    }
  }

  close() {
    openChannels.delete(this);
  }

  ref() {
    return this;
  }

  unref() {
    return this;
  }
}

for (const Class of [MessagePort, BroadcastChannel]) defineHandlers(Class, ["message", "messageerror"]);
for (const Class of [MessagePort, MessageChannel, BroadcastChannel]) defineInterface(Class);

module.exports = { BroadcastChannel, MessageChannel, MessagePort };
