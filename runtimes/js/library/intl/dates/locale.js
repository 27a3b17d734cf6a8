// A locale with a calendar and a numbering system: its data, and the patterns that it gives.
"use strict";

const { localeData } = require("../data.js");
const { Memo } = require("../memo.js");
const { symbolsOf } = require("../numbering-systems.js");
const { CALENDARS } = require("./calendars.js");
const { compile } = require("./fields.js");
const { PatternMatcher } = require("./pattern-matcher.js");
const { fieldsOf, fill, replaceFields } = require("./patterns.js");
const { Skeleton } = require("./skeletons.js");

/**
 * Names are listed by width: abbreviated, wide, then narrow. Patterns are listed by style: full, long, medium, then short.
 * @typedef {object} CalendarData
 * @property {(string | [pattern: string, numbering: string])[]} dates
 * @property {string[]} times
 * @property {string[]} joiners of a time, `{0}`, and a date, `{1}`
 * @property {[skeleton: string, pattern: string][]} available
 * @property {Record<string, string>} appends by kind of field
 * @property {Record<string, string>} fieldNames
 * @property {Record<string, Record<string, string>>} intervals by skeleton, and then by the letter of the largest field that differs
 * @property {string} intervalFallback
 * @property {string} intervalJoiner
 * @property {Record<number, string>[]} eras
 * @property {string[][]} months
 * @property {string[][]} standaloneMonths
 * @property {string[][]} weekdays
 * @property {string[][]} standaloneWeekdays
 * @property {Record<string, string>[]} dayPeriods
 * @property {{ hours: string[], hasNoon: boolean }} dayPeriodRules
 * @property {{ numeric: string, months: string[], standaloneMonths: string[] }} [leapMonths]
 * @property {string[]} [years] the names of the years of a cycle
 *
 * @typedef {{ region: string, hourLetter: string, calendar: string, firstWeekday: number, leastDaysInWeek: number }} Customs
 * @typedef {DateLocale} Locale
 * @typedef {{ pattern: string, pieces: import("./fields.js").Piece[], components?: object }} Layout
 */

const STYLES = ["full", "long", "medium", "short"];
const TIME_SKELETONS = ["mmsszzzz", "mmssz", "mmss", "mm"];
const HOUR = /[hHkK]/;

/** @type {(pattern: string, letter: string) => string} */
function withHourLetter(pattern, letter) {
  // V8 keeps a day apart from an hour that follows it directly.
  return replaceFields(pattern, (field, index) => (HOUR.test(field) ? (pattern[index - 1] === "d" ? " " : "") + letter.repeat(field.length) : field));
}

class DateLocale {
  /** @type {import("../memo.js").Of<Layout>} */
  #layouts = new Memo(64);
  /** @type {InstanceType<typeof PatternMatcher> | undefined} */
  #matcher;

  /**
   * @param {string} tag one that has data
   * @param {string} calendar
   * @param {string} numberingSystem
   * @param {string | undefined} taggedHourLetter of the cycle that the tag's `hc` names
   */
  constructor(tag, calendar, numberingSystem, taggedHourLetter) {
    this.tag = tag;
    this.calendar = calendar;
    this.numberingSystem = numberingSystem;
    this.taggedHourLetter = taggedHourLetter;
    /** @type {Customs} */
    this.customs = localeData("date-customs", tag);
    this.hourLetter = taggedHourLetter ?? this.customs.hourLetter;
    const gregorian = localeData("dates", tag);
    /** @type {CalendarData} */
    this.data = calendar === "gregory" ? gregorian : { ...gregorian, ...localeData("dates-generic", tag), ...localeData(`dates-${CALENDARS[calendar].section}`, tag) };
  }

  /** @param {boolean} usesStyles */
  #createMatcher(usesStyles) {
    return new PatternMatcher(this.data, () => symbolsOf(this.tag, this.numberingSystem).decimal, usesStyles);
  }

  /** @param {string} skeleton */
  bestPattern(skeleton, hourLetter = this.hourLetter, keepsHourLength = false) {
    return (this.#matcher ??= this.#createMatcher(true)).bestPattern(skeleton, hourLetter, keepsHourLength);
  }

  /**
   * @param {string} pattern
   * @param {string} [numbering] CLDR's override of the numbering system, such as `d=hanidays`
   * @returns {Layout}
   */
  layoutOf(pattern, numbering) {
    // Japanese calls an era's first year 元年.
    if (this.calendar === "japanese" && /^ja\b/.test(this.tag) && pattern.includes("年")) numbering ??= "y=jpanyear";
    return { pattern, pieces: compile(pattern, this, numbering) };
  }

  /**
   * @param {string} skeleton
   * @param {string | undefined} hourLetter to use whatever the locale's pattern has
   */
  skeletonLayout(skeleton, hourLetter) {
    return this.#layouts.get(`${skeleton} ${hourLetter}`, () => {
      const pattern = this.bestPattern(skeleton);
      return this.layoutOf(hourLetter ? withHourLetter(pattern, hourLetter) : pattern);
    });
  }

  /**
   * @param {string | undefined} dateStyle
   * @param {string | undefined} timeStyle
   * @param {string} hourLetter
   */
  styleLayout(dateStyle, timeStyle, hourLetter) {
    return this.#layouts.get(`${dateStyle} ${timeStyle} ${hourLetter}`, () => {
      const [date, numbering] = dateStyle ? [this.data.dates[STYLES.indexOf(dateStyle)]].flat() : [""];
      if (!timeStyle) return this.layoutOf(date, numbering);
      const time = this.#timePattern(STYLES.indexOf(timeStyle));
      const pattern = dateStyle ? fill(this.data.joiners[STYLES.indexOf(dateStyle)], time, date) : time;
      if (fieldsOf(time).some((field) => field[0] === hourLetter)) return this.layoutOf(pattern, numbering);
      return this.skeletonLayout(String(new Skeleton(pattern)).replace(/[abB]/g, "").replace(/[hHkK]/g, hourLetter), hourLetter);
    });
  }

  /** @param {number} style */
  #timePattern(style) {
    if (!this.taggedHourLetter) return this.data.times[style];
    return this.#createMatcher(false).bestPattern(this.hourLetter + TIME_SKELETONS[style], this.hourLetter, true);
  }
}

/** @type {import("../memo.js").Of<DateLocale>} */
const locales = new Memo(16);

/** @param {ConstructorParameters<typeof DateLocale>} values */
const dateLocale = (...values) => locales.get(values.join(), () => new DateLocale(...values));

module.exports = { STYLES, dateLocale };
