// PerformanceEntry, the base of all that the timeline holds.
"use strict";

const { checkInternal, defineInspection, defineInterface } = require("../web/webidl.js");

class PerformanceEntry {
  #fields;

  /**
   * @param {symbol} [key]
   * @param {{ name: string, entryType: string, startTime: number, duration: number }} [fields]
   */
  constructor(key = undefined, fields = { name: "", entryType: "", startTime: 0, duration: 0 }) {
    checkInternal(key);
    this.#fields = fields;
  }

  get name() {
    return this.#fields.name;
  }

  get entryType() {
    return this.#fields.entryType;
  }

  get startTime() {
    return this.#fields.startTime;
  }

  get duration() {
    return this.#fields.duration;
  }

  toJSON() {
    return { ...this.#fields };
  }
}

defineInterface(PerformanceEntry);
defineInspection(PerformanceEntry, (entry) => entry.toJSON());

/**
 * Returns a subclass whose entries have a `detail`.
 * @param {string} name
 */
function detailedEntryClass(name) {
  class DetailedEntry extends PerformanceEntry {
    #detail;

    /** @param {symbol} [key] @param {ConstructorParameters<typeof PerformanceEntry>[1]} [fields] @param {unknown} [detail] */
    constructor(key = undefined, fields = undefined, detail = null) {
      super(key, fields);
      this.#detail = detail;
    }

    get detail() {
      return this.#detail;
    }

    toJSON() {
      return { ...super.toJSON(), detail: this.#detail };
    }
  }
  defineInterface(Object.defineProperty(DetailedEntry, "name", { value: name }));
  return DetailedEntry;
}

module.exports = { PerformanceEntry, detailedEntryClass };
