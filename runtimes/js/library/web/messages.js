// MessageChannel, within the one instance.
"use strict";

const { EventTarget, MessageEvent } = require("./events.js");

/** @type {WeakMap<MessagePort, MessagePort>} */
const partners = new WeakMap();

class MessagePort extends EventTarget {
  /** @type {Function | null} */
  onmessage = null;

  /** @param {unknown} message @param {any} [transfer] */
  postMessage(message, transfer) {
    const event = new MessageEvent("message", { data: structuredClone(message, Array.isArray(transfer) ? { transfer } : transfer) });
    const partner = partners.get(this);
    setImmediate(() => partner?.dispatchEvent(event) && partner.onmessage?.(event));
  }

  start() {}

  close() {
    partners.delete(partners.get(this) ?? this);
    partners.delete(this);
  }
}

class MessageChannel {
  port1 = new MessagePort();
  port2 = new MessagePort();

  constructor() {
    partners.set(this.port1, this.port2).set(this.port2, this.port1);
  }
}

module.exports = { MessageChannel, MessagePort };
