// An emitter whose listeners run in the asynchronous context that it was made in.
"use strict";

const { checkType, labelled } = require("../internal/errors.js");
/** @type {typeof import("node:async_hooks")} */
const { AsyncResource } = /** @type {any} */ (require("../node/async_hooks.js"));
/** @type {typeof import("node:events")} */
const EventEmitter = /** @type {any} */ (require("../node/events.js"));

module.exports = class EventEmitterAsyncResource extends EventEmitter {
  #resource;

  /** @param {object} emitter */
  static #resourceOf(emitter) {
    if (#resource in emitter) return emitter.#resource;
    throw labelled(TypeError, "ERR_INVALID_THIS", 'Value of "this" must be of type EventEmitterAsyncResource');
  }

  /** @param {any} [options] a name, or options with one */
  constructor(options) {
    if (typeof options === "string") options = { name: options };
    if (new.target === EventEmitterAsyncResource) checkType("options.name", options?.name, "string");
    super(options);
    this.#resource = Object.assign(new AsyncResource(options?.name || new.target.name, options), { eventEmitter: this });
  }

  /** @param {string | symbol} name @param {unknown[]} values */
  emit(name, ...values) {
    return EventEmitterAsyncResource.#resourceOf(this).runInAsyncScope(() => super.emit(name, ...values));
  }

  emitDestroy() {
    EventEmitterAsyncResource.#resourceOf(this).emitDestroy();
  }

  get asyncId() {
    return EventEmitterAsyncResource.#resourceOf(this).asyncId();
  }

  get triggerAsyncId() {
    return EventEmitterAsyncResource.#resourceOf(this).triggerAsyncId();
  }

  get asyncResource() {
    return EventEmitterAsyncResource.#resourceOf(this);
  }
};
