// The entries that `performance` keeps, and the observers that hear of new ones.
"use strict";

const { coded, wrongType, wrongValue } = require("../internal/errors.js");
const { report } = require("../web/events.js");
const { INTERNAL, checkInternal, defineInspection, defineInterface, missing } = require("../web/webidl.js");

/** @typedef {InstanceType<typeof import("./entry.js").PerformanceEntry>} Entry */

/** Node also has `dns`, `gc`, `http`, `http2` and `net`. As for any unknown type, observing one yields nothing. */
const TYPES = Object.freeze(["function", "mark", "measure", "resource"]);

/** @type {Map<string, Entry[]>} */
const buffers = new Map(["mark", "measure", "resource"].map((type) => [type, []]));
/** @type {Set<PerformanceObserver>} */
const observers = new Set();

/** @type {(observer: PerformanceObserver, entry: Entry) => void} */
let offer;

/** @type {(entries: Entry[], type: string | undefined, name: string | undefined) => Entry[]} */
const select = (entries, type, name) => entries.filter((entry) => (type ?? entry.entryType) === entry.entryType && (name ?? entry.name) === entry.name).sort((one, other) => one.startTime - other.startTime);

class PerformanceObserverEntryList {
  #entries;

  /** @param {symbol} [key] @param {Entry[]} entries */
  constructor(key = undefined, entries = []) {
    checkInternal(key);
    this.#entries = entries;
  }

  getEntries() {
    return select(this.#entries, undefined, undefined);
  }

  /** @param {unknown} type */
  getEntriesByType(type) {
    if (arguments.length < 1) throw missing("type");
    return select(this.#entries, `${type}`, undefined);
  }

  /** @param {unknown} name @param {unknown} [type] */
  getEntriesByName(name, type = undefined) {
    if (arguments.length < 1) throw missing("name");
    return select(this.#entries, type === undefined ? undefined : `${type}`, `${name}`);
  }
}

class PerformanceObserver {
  #callback;
  /** @type {Set<string>} */
  #types = new Set();
  /** @type {"type" | "entryTypes" | undefined} */
  #style;
  /** @type {Entry[]} */
  #pending = [];

  /** @param {Function} callback */
  constructor(callback) {
    if (typeof callback !== "function") throw wrongType("callback", "of type function", callback);
    this.#callback = callback;
  }

  static {
    offer = (observer, entry) => {
      if (observer.#types.has(entry.entryType) && observer.#pending.push(entry) === 1) require("../node/timers.js").setImmediate(() => observer.#deliver());
    };
  }

  static get supportedEntryTypes() {
    return TYPES;
  }

  /** @param {any} options */
  observe(options = {}) {
    if (typeof options !== "object" || options === null) throw wrongType("options", "of type object", options);
    const { entryTypes, type, buffered } = options;
    if (entryTypes === undefined && type === undefined) throw coded(TypeError, "ERR_MISSING_ARGS", 'The "options.entryTypes" and "options.type" arguments must be specified');
    if (entryTypes !== undefined && type !== undefined) throw wrongValue("options.entryTypes", entryTypes);
    if (entryTypes !== undefined && !Array.isArray(entryTypes)) throw wrongType("options.entryTypes", "an array of strings", entryTypes);
    const style = entryTypes ? "entryTypes" : "type";
    if ((this.#style ??= style) !== style) throw new DOMException("PerformanceObserver can not change between single and multiple observations", "InvalidModificationError");
    this.#types = new Set(entryTypes ?? [...this.#types, type]);
    observers.add(this);
    if (buffered) for (const entry of buffers.get(type) ?? []) offer(this, entry);
  }

  disconnect() {
    this.#types.clear();
    this.#pending = [];
    this.#style = undefined;
    observers.delete(this);
  }

  takeRecords() {
    return this.#pending.splice(0);
  }

  #deliver() {
    try {
      if (this.#pending.length > 0) this.#callback.call(this, new PerformanceObserverEntryList(INTERNAL, this.#pending.splice(0)), this);
    } catch (error) {
      report(error);
    }
  }
}

defineInterface(PerformanceObserver, { statics: ["supportedEntryTypes"] });
defineInterface(PerformanceObserverEntryList);
defineInspection(PerformanceObserverEntryList, (list) => list.getEntries());

/**
 * @template {Entry} E
 * @param {E} entry
 */
function record(entry, isKept = true) {
  if (isKept) buffers.get(entry.entryType)?.push(entry);
  for (const observer of observers) offer(observer, entry);
  return entry;
}

/** @type {(type: string | undefined, name: string | undefined) => Entry[]} */
const find = (type, name) => select(type === undefined ? [...buffers.values()].flat() : (buffers.get(type) ?? []), type, name);

/** @type {(type: string, name: string | undefined) => void} */
const clear = (type, name) => void buffers.set(type, name === undefined ? [] : (buffers.get(type) ?? []).filter((entry) => entry.name !== name));

/** @param {string} type */
const count = (type) => buffers.get(type)?.length ?? 0;

module.exports = { PerformanceObserver, PerformanceObserverEntryList, clear, count, find, record };
