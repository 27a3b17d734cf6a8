// Marks and measures.
"use strict";

const { coded, wrongType, wrongValue } = require("../internal/errors.js");
const { now } = require("../internal/globals.js");
const { INTERNAL, defineInterface, isObject, missing, toDictionary } = require("../web/webidl.js");
const { PerformanceEntry, detailedEntryClass } = require("./entry.js");
const { clear, record } = require("./timeline.js");

/** These name the times in `performance.nodeTiming`. */
const MILESTONES = ["nodeStart", "v8Start", "environment", "loopStart", "loopExit", "bootstrapComplete"];

/** The time of the latest mark with each name. @type {Map<string, number>} */
const marks = new Map();

/** @param {unknown} detail */
const copyOf = (detail) => (detail === undefined || detail === null ? null : require("../web/structured-clone.js").structuredClone(detail));

/** @param {unknown} time */
function checkedTime(time) {
  if (typeof time !== "number") throw wrongType("startTime", "of type number", time);
  if (time < 0) throw coded(TypeError, "ERR_PERFORMANCE_INVALID_TIMESTAMP", `${time} is not a valid timestamp`);
  return time;
}

class PerformanceMark extends PerformanceEntry {
  #detail;

  /** @param {unknown} name @param {unknown} [options] */
  constructor(name, options = undefined) {
    if (arguments.length < 1) throw missing("name");
    if (MILESTONES.includes(`${name}`)) throw wrongValue("name", name);
    const { startTime, detail } = toDictionary(options);
    super(INTERNAL, { name: `${name}`, entryType: "mark", startTime: checkedTime(startTime ?? now()), duration: 0 });
    this.#detail = copyOf(detail);
  }

  get detail() {
    return this.#detail;
  }

  toJSON() {
    return { ...super.toJSON(), detail: this.#detail };
  }
}

defineInterface(PerformanceMark);

const PerformanceMeasure = detailedEntryClass("PerformanceMeasure");

/** @param {unknown} name @param {unknown} options */
function mark(name, options) {
  const entry = new PerformanceMark(name, options);
  marks.set(entry.name, entry.startTime);
  return record(entry);
}

/** @param {string | undefined} name */
function clearMarks(name) {
  if (name === undefined) marks.clear();
  else marks.delete(name);
  clear("mark", name);
}

/**
 * @param {unknown} moment a time, or the name of a mark
 * @returns {number}
 */
function timeOf(moment) {
  if (typeof moment === "number") return checkedTime(moment);
  const name = `${moment}`;
  const time = MILESTONES.includes(name) ? Reflect.get(require("./event-loop.js").nodeTiming, name) : marks.get(name);
  if (time === undefined) throw new DOMException(`The "${name}" performance mark has not been set`, "SyntaxError");
  return time;
}

/** @param {string} message */
const invalidOptions = (message) => coded(TypeError, "ERR_PERFORMANCE_MEASURE_INVALID_OPTIONS", message);

/** @param {string} name @param {any} startOrOptions @param {unknown} endMark */
function measure(name, startOrOptions, endMark) {
  const options = isObject(startOrOptions) ? startOrOptions : { start: startOrOptions ?? undefined };
  const { start, end = endMark, duration, detail } = options;
  if (options === startOrOptions && (start ?? options.end) !== undefined) {
    if (endMark !== undefined) throw invalidOptions("endMark must not be specified");
    if (![start, end, duration].includes(undefined)) throw invalidOptions("Must not have options.start, options.end, and options.duration specified");
  }
  let endTime = now();
  if (end !== undefined) endTime = timeOf(end);
  else if (start !== undefined && duration !== undefined) endTime = timeOf(start) + timeOf(duration);
  let startTime = 0;
  if (start !== undefined) startTime = timeOf(start);
  else if (options.end !== undefined && duration !== undefined) startTime = endTime - timeOf(duration);
  return record(new PerformanceMeasure(INTERNAL, { name, entryType: "measure", startTime, duration: endTime - startTime }, copyOf(detail)));
}

module.exports = { PerformanceMark, PerformanceMeasure, clearMarks, mark, measure };
