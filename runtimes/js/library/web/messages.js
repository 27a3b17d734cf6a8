// MessageChannel, within the one instance.
"use strict";

const { EventTarget, MessageEvent } = require("./events.js");

/** @type {WeakMap<MessagePort, MessagePort>} */
const partners = new WeakMap();

class MessagePort extends EventTarget {
  /** @type {Function | null} */
  #onmessage = null;
  /** The messages that came before anything listened. @type {InstanceType<typeof MessageEvent>[] | undefined} */
  #early = [];

  get onmessage() {
    return this.#onmessage;
  }

  set onmessage(listener) {
    this.removeEventListener("message", this.#onmessage);
    this.addEventListener("message", (this.#onmessage = listener));
  }

  /** @param {string} type @param {any} listener @param {any} [options] */
  addEventListener(type, listener, options) {
    super.addEventListener(type, listener, options);
    if (type === "message" && listener) this.start();
  }

  /** @param {unknown} message @param {any} [transfer] */
  postMessage(message, transfer) {
    const event = new MessageEvent("message", { data: structuredClone(message, Array.isArray(transfer) ? { transfer } : transfer) });
    const partner = partners.get(this);
    if (partner) partner.#receive(event);
  }

  /** @param {InstanceType<typeof MessageEvent>} event */
  #receive(event) {
    if (this.#early) this.#early.push(event);
    else setImmediate(() => this.dispatchEvent(event));
  }

  start() {
    const early = this.#early ?? [];
    this.#early = undefined;
    for (const event of early) this.#receive(event);
  }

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
