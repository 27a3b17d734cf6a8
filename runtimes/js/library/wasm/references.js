// The JavaScript values that a store's externrefs stand for, each at an index.
"use strict";

const native = require("../internal/native.js").group("wasm");

/** A sweep reads every table of externrefs, so it waits for at least this many new values. */
const LEAST_BETWEEN_SWEEPS = 256;

class References {
  /** @type {Map<number, unknown>} */
  #values = new Map();
  /** @type {number[]} */
  #unused = [];
  #sweepAt = LEAST_BETWEEN_SWEEPS;
  /**
   * The tables and globals that hold externrefs, by id, and whether each is a table.
   * @type {Map<number, boolean>}
   */
  holders = new Map();
  /** How many calls are under way. Their locals may hold references that no sweep could see. */
  calls = 0;
  /** False once the store has an instance whose tables and globals are not all in `holders`. */
  canSweep = true;

  /** @param {unknown} value */
  add(value) {
    const index = this.#unused.pop() ?? this.#values.size;
    this.#values.set(index, value);
    return index;
  }

  /** @param {number} index */
  at(index) {
    return this.#values.get(index);
  }

  /**
   * Forgets the values that no table or global refers to.
   * @param {import("../internal/native.js").WasmStore} store
   */
  sweepIfDue(store) {
    if (this.#values.size < this.#sweepAt || this.calls > 0 || !this.canSweep) return;
    const reached = new Set();
    let slots = 0;
    for (const [id, isTable] of this.holders) {
      const length = isTable ? native.length(store, id) : 1;
      for (let index = 0; index < length; index++) reached.add(native.get(store, id, index));
      slots += length;
    }
    for (const index of this.#values.keys()) {
      if (reached.has(index)) continue;
      this.#values.delete(index);
      this.#unused.push(index);
    }
    this.#sweepAt = this.#values.size + Math.max(slots, LEAST_BETWEEN_SWEEPS);
  }
}

module.exports = { References };
