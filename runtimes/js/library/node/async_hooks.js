// The engine cannot tell which task a promise's job belongs to. An instance has one request at a
// time, though, so a store can simply last until its callback's promise settles. Two at once would
// get each other's values, so the second is refused.
"use strict";

class AsyncLocalStorage {
  /** @type {unknown} */
  #store;
  #isAwaiting = false;

  getStore() {
    return this.#store;
  }

  /** @param {unknown} store @param {Function} callback @param {unknown[]} values */
  run(store, callback, ...values) {
    const before = this.#store;
    this.#store = store;
    let result;
    try {
      result = callback(...values);
    } finally {
      this.#store = before;
    }
    if (!(result instanceof Promise)) return result;
    if (this.#isAwaiting) throw require("../internal/errors.js").unsupported("Overlapping asynchronous calls of AsyncLocalStorage.run");
    [this.#store, this.#isAwaiting] = [store, true];
    return result.finally(() => ([this.#store, this.#isAwaiting] = [undefined, false]));
  }

  /** @param {Function} callback @param {unknown[]} values */
  exit(callback, ...values) {
    return this.run(undefined, callback, ...values);
  }

  /** @param {unknown} store */
  enterWith(store) {
    this.#store = store;
  }

  disable() {
    this.#store = undefined;
  }
}

class AsyncResource {
  /** @param {Function} work @param {string} [_type] @param {unknown} [self] */
  static bind(work, _type, self) {
    return self === undefined ? work : work.bind(self);
  }

  /** @param {Function} work @param {unknown} [self] */
  bind(work, self) {
    return AsyncResource.bind(work, undefined, self);
  }

  /** @param {Function} work @param {unknown} self @param {unknown[]} values */
  runInAsyncScope(work, self, ...values) {
    return work.apply(self, values);
  }

  emitDestroy() {
    return this;
  }
}

module.exports = { AsyncLocalStorage, AsyncResource };
