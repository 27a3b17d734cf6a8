// The global `performance`. Most code only calls `now`, so the rest loads on first use.
"use strict";

const { now } = require("../internal/globals.js");
const { EventTarget, defineHandlers } = require("../web/events.js");
const { INTERNAL, checkInternal, defineInterface, missing } = require("../web/webidl.js");

/** The wall clock counts whole milliseconds. */
const CLOCK_TOLERANCE_MS = 2;
const wallClock = Date.now;

const eventLoop = () => require("./event-loop.js");

/** @param {unknown} name */
const optional = (name) => (name === undefined ? undefined : `${name}`);

class Performance extends EventTarget {
  #origin = 0;

  /** @param {symbol} [key] */
  constructor(key = undefined) {
    checkInternal(key);
    super();
  }

  get #timeline() {
    return require("./timeline.js");
  }

  get #userTiming() {
    return require("./user-timing.js");
  }

  now() {
    return now();
  }

  /** `now` stands still while a snapshot waits to be resumed. The origin then moves, so that their sum is still the time. */
  get timeOrigin() {
    const [before, wall, after] = [now(), wallClock(), now()];
    if (this.#origin < wall - after - CLOCK_TOLERANCE_MS || this.#origin > wall - before + CLOCK_TOLERANCE_MS) this.#origin = wall - before;
    return this.#origin;
  }

  get nodeTiming() {
    return eventLoop().nodeTiming;
  }

  /** @param {unknown} name @param {unknown} [options] */
  mark(name, options = undefined) {
    if (arguments.length < 1) throw missing("name");
    return this.#userTiming.mark(name, options);
  }

  /** @param {unknown} name @param {unknown} [startOrOptions] @param {unknown} [end] */
  measure(name, startOrOptions = undefined, end = undefined) {
    if (arguments.length < 1) throw missing("name");
    return this.#userTiming.measure(`${name}`, startOrOptions, end);
  }

  /** @param {unknown} [name] */
  clearMarks(name = undefined) {
    this.#userTiming.clearMarks(optional(name));
  }

  /** @param {unknown} [name] */
  clearMeasures(name = undefined) {
    this.#timeline.clear("measure", optional(name));
  }

  clearResourceTimings() {
    this.#timeline.clear("resource", undefined);
  }

  /** @param {number} size */
  setResourceTimingBufferSize(size) {
    if (arguments.length < 1) throw missing("maxSize");
    require("./resource-timing.js").setBufferSize(size >>> 0);
  }

  getEntries() {
    return this.#timeline.find(undefined, undefined);
  }

  /** @param {unknown} type */
  getEntriesByType(type) {
    if (arguments.length < 1) throw missing("type");
    return this.#timeline.find(`${type}`, undefined);
  }

  /** @param {unknown} name @param {unknown} [type] */
  getEntriesByName(name, type = undefined) {
    if (arguments.length < 1) throw missing("name");
    return this.#timeline.find(optional(type), `${name}`);
  }

  toJSON() {
    return { nodeTiming: this.nodeTiming, timeOrigin: this.timeOrigin, eventLoopUtilization: eventLoop().utilization() };
  }
}

defineHandlers(Performance, ["resourcetimingbufferfull"]);
defineInterface(Performance, { shown: ["nodeTiming", "timeOrigin"] });

/** Node's own additions are not enumerable, and need no `this`. @type {Record<string, (...values: any[]) => unknown>} */
const ADDITIONS = {
  eventLoopUtilization: (later, earlier) => eventLoop().utilization(later, earlier),
  markResourceTiming: (timing, url, initiator, _, cacheMode, __, status, delivery) => require("./resource-timing.js").mark(timing, url, initiator, cacheMode, status, delivery),
  timerify: (work, options) => require("./timerify.js")(work, options),
};
for (const [name, value] of Object.entries(ADDITIONS)) Object.defineProperty(Performance.prototype, name, { value, writable: true, configurable: true });

module.exports = { Performance, performance: new Performance(INTERNAL) };
