// Stores that follow work through promises, timers and I/O. The engine carries the async context: a map from each
// storage to its store. Other work may hold the same map, so entering a store makes a copy.
"use strict";

const { wrongType } = require("../internal/errors.js");

const context = require("../internal/native.js").group("context");

class AsyncLocalStorage {
  #defaultValue;
  /** Its key in every context. `disable` replaces it, which hides the stores that pending work holds. */
  #key = {};

  /** @param {{ defaultValue?: unknown, name?: string }} [options] */
  constructor({ defaultValue, name = "" } = {}) {
    this.#defaultValue = defaultValue;
    Object.defineProperty(this, "name", { value: name, configurable: true, writable: true });
  }

  /** @param {Function} work */
  static bind(work) {
    return AsyncResource.bind(work);
  }

  static snapshot() {
    return AsyncResource.bind((/** @type {Function} */ work, /** @type {unknown[]} */ ...values) => work(...values));
  }

  getStore() {
    const stores = context.current();
    return stores?.has(this.#key) ? stores.get(this.#key) : this.#defaultValue;
  }

  /** @param {unknown} store @param {Function} callback @param {unknown[]} values */
  run(store, callback, ...values) {
    const outer = this.getStore();
    context.swap(this.#holding(store));
    try {
      return Reflect.apply(callback, null, values);
    } finally {
      // Only this storage is restored: what the callback entered in another one stays, as in Node.
      context.swap(this.#holding(outer));
    }
  }

  /** @param {Function} callback @param {unknown[]} values */
  exit(callback, ...values) {
    return this.run(undefined, callback, ...values);
  }

  /** @param {unknown} store */
  enterWith(store) {
    context.enter(this.#holding(store));
  }

  /** @param {unknown} store */
  #holding(store) {
    return new Map(context.current()).set(this.#key, store);
  }

  disable() {
    this.#key = {};
  }
}

/** Only resources have ids. All other work has the first, as the main script does in Node. */
let [lastId, runningId] = [1, 1];

/** Remembers the context in which it was made. */
class AsyncResource {
  #captured = context.capture();
  #id = ++lastId;
  #triggerId = runningId;

  asyncId() {
    return this.#id;
  }

  triggerAsyncId() {
    return this.#triggerId;
  }

  /** @param {Function} work @param {string} [_type] @param {unknown} [self] */
  static bind(work, _type, self) {
    return new AsyncResource().bind(work, self);
  }

  /** @param {Function} work @param {unknown} [self] */
  bind(work, self) {
    if (typeof work !== "function") throw wrongType("fn", "of type function", work);
    const run = this.runInAsyncScope.bind(this, work);
    /** @this {unknown} @param {unknown[]} values */
    function bound(...values) {
      return run(self === undefined ? this : self, ...values);
    }
    // Express tells an error handler by its length.
    return Object.defineProperty(bound, "length", { value: work.length });
  }

  /** @param {Function} work @param {unknown} self @param {unknown[]} values */
  runInAsyncScope(work, self, ...values) {
    const [outer, outerId] = [context.resume(this.#captured), runningId];
    runningId = this.#id;
    try {
      return Reflect.apply(work, self, values);
    } finally {
      context.restore(outer);
      runningId = outerId;
    }
  }

  emitDestroy() {
    return this;
  }
}

module.exports = { AsyncLocalStorage, AsyncResource };
