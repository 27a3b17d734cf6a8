// Intl.DateTimeFormat, and the formatting behind Date's `toLocale…String` methods.
"use strict";

const { callable, tagClass } = require("./classes.js");
const { momentOf } = require("./dates/fields.js");
const { describeSettings, readSettings } = require("./dates/settings.js");
const { localZone } = require("./dates/zones.js");
const { supportedLocalesOf } = require("./locales.js");
const { Memo } = require("./memo.js");

/** @typedef {import("./dates/settings.js").Settings} Settings */

const OWNER = "Intl.DateTimeFormat";
const LATEST_TIME = 8.64e15;
/** @type {Record<string, string>} */
const DATE_METHODS = { all: "Date.prototype.toLocaleString", date: "Date.prototype.toLocaleDateString", time: "Date.prototype.toLocaleTimeString" };

/** @type {(settings: Settings, date: any) => import("./dates/fields.js").Moment} */
function toMoment({ zone, locale }, date) {
  const time = date === undefined ? Date.now() : +date;
  if (!(Math.abs(time) <= LATEST_TIME)) throw new RangeError("Invalid time value");
  return momentOf(Math.trunc(time), zone, locale.calendar);
}

/** @type {(settings: Settings, date: unknown) => string} */
function formatText(settings, date) {
  const moment = toMoment(settings, date);
  const { pieces } = settings.layout;
  let text = "";
  for (let index = 0; index < pieces.length; index++) {
    const piece = pieces[index];
    text += piece.write ? piece.write(moment) : piece.text;
  }
  // V8 gives a plain space for CLDR's narrow one here, but not in parts or ranges.
  return text.replaceAll("\u202f", " ");
}

/** @type {(settings: Settings, date: unknown) => { type: string, value: string }[]} */
function formatParts(settings, date) {
  const moment = toMoment(settings, date);
  const { pieces } = settings.layout;
  const parts = [];
  for (let index = 0; index < pieces.length; index++) {
    const piece = pieces[index];
    const value = piece.write ? piece.write(moment) : piece.text;
    if (value) parts.push({ type: piece.type, value });
  }
  return parts;
}

class DateTimeFormat {
  #settings;
  /** @type {((date?: unknown) => string) | undefined} */
  #format;
  /** @type {import("./dates/ranges.js").Ranges | undefined} */
  #ranges;

  /** @param {unknown[]} values the locales and the options */
  constructor(...values) {
    this.#settings = readSettings(values[0], values[1], "any", "date", OWNER);
  }

  /** @type {(locales: unknown, options?: unknown) => string[]} */
  static supportedLocalesOf(locales, options = undefined) {
    return supportedLocalesOf(OWNER, locales, options);
  }

  resolvedOptions() {
    return describeSettings(this.#settings);
  }

  /** @param {unknown} date */
  formatToParts(date) {
    return formatParts(this.#settings, date);
  }

  get format() {
    return (this.#format ??= Object.defineProperty((/** @type {unknown} */ date) => formatText(this.#settings, date), "name", { value: "" }));
  }

  /** @type {(start: unknown, end: unknown) => string} */
  formatRange(start, end) {
    const [time, parts] = this.#range(start, end);
    return parts?.map(({ value }) => value).join("") ?? formatText(this.#settings, time);
  }

  /** @type {(start: unknown, end: unknown) => import("./dates/ranges.js").RangePart[]} */
  formatRangeToParts(start, end) {
    const [time, parts] = this.#range(start, end);
    return parts ?? formatParts(this.#settings, time).map(({ type, value }) => ({ type, value, source: "shared" }));
  }

  /** @type {(start: any, end: any) => [start: number, parts: import("./dates/ranges.js").RangePart[] | undefined]} */
  #range(start, end) {
    const settings = this.#settings;
    if (start === undefined || end === undefined) throw new TypeError("Invalid time value");
    const times = [+start, +end];
    this.#ranges ??= new (require("./dates/ranges.js").RangeFormat)(settings);
    return [times[0], this.#ranges.toParts(toMoment(settings, times[0]), toMoment(settings, times[1]))];
  }
}
tagClass(DateTimeFormat);

/** @type {import("./memo.js").Of<Settings>} */
const plainSettings = new Memo(16);

/**
 * @param {Date} date a valid one
 * @param {unknown} locales
 * @param {unknown} options
 * @param {string} required `any`, `date` or `time`: the fields that make the default ones unnecessary
 * @param {string} defaults `all`, `date` or `time`
 */
function formatDate(date, locales, options, required, defaults) {
  const time = Date.prototype.getTime.call(date);
  const read = () => readSettings(locales, options, required, defaults, DATE_METHODS[defaults]);
  if (options !== undefined || (locales !== undefined && typeof locales !== "string")) return formatText(read(), time);
  return formatText({ ...plainSettings.get(`${defaults} ${typeof locales} ${locales}`, read), zone: localZone() }, time);
}

module.exports = { DateTimeFormat: callable(DateTimeFormat), formatDate };
