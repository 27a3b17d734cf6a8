// A cache whose keys come from callers, and which must therefore stay small.
"use strict";

/** @template Value */
class Memo {
  /** @type {Map<string, Value>} */
  #values = new Map();
  #limit;

  /** @param {number} limit */
  constructor(limit) {
    this.#limit = limit;
  }

  /**
   * @param {string} key
   * @param {() => Value} make
   */
  get(key, make) {
    let value = this.#values.get(key);
    if (value !== undefined) return value;
    value = make();
    if (this.#values.size >= this.#limit) this.#values.delete(this.#values.keys().next().value ?? "");
    this.#values.set(key, value);
    return value;
  }
}

/**
 * @template Value
 * @typedef {Memo<Value>} Of
 */

module.exports = { Memo };
