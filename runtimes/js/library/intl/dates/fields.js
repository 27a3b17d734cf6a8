// Compiles a pattern into functions that each write one field of a moment.
"use strict";

const { digitWriter, symbolsOf } = require("../numbering-systems.js");
const { CALENDARS, isoDate } = require("./calendars.js");
const { fieldsOf, fill, tokenize } = require("./patterns.js");

/**
 * An instant, with what the clocks and the calendar show in a zone. `days` counts local days from 1970.
 * @typedef {{ time: number, zone: Zone, days: number, date: CalendarDate, hour: number, minute: number, second: number, millisecond: number }} Moment
 * @typedef {import("./zones.js").Zone} Zone
 * @typedef {import("./calendars.js").CalendarDate} CalendarDate
 * @typedef {import("./locale.js").Locale} DateLocale
 * @typedef {(moment: Moment) => string} Write
 * @typedef {{ type: string, letter: string, text: string, write?: Write }} Piece a field, or else literal text
 */

const DAY = 86_400_000;
const THURSDAY = 4;
/** The type of the part that each letter gives. @type {Record<string, string>} */
const TYPES = {
  G: "era", y: "year", Y: "year", u: "year", U: "yearName", r: "relatedYear", M: "month", L: "month", d: "day", E: "weekday", c: "weekday",
  a: "dayPeriod", b: "dayPeriod", B: "dayPeriod", h: "hour", H: "hour", k: "hour", K: "hour", m: "minute", s: "second", S: "fractionalSecond",
  z: "timeZoneName", O: "timeZoneName", v: "timeZoneName",
};

/** @type {(time: number, zone: Zone, calendar: string) => Moment} */
function momentOf(time, zone, calendar) {
  const local = time + zone.offsetAt(time)[0] * 1000;
  const days = Math.floor(local / DAY);
  const sinceMidnight = (local - days * DAY) | 0;
  const seconds = (sinceMidnight / 1000) | 0;
  return { time, zone, days, date: CALENDARS[calendar].dateOf(days), hour: (seconds / 3600) | 0, minute: ((seconds / 60) | 0) % 60, second: seconds % 60, millisecond: sinceMidnight % 1000 };
}

/** Sunday is 0. @param {number} days */
const weekdayOf = (days) => ((days % 7) + 7 + THURSDAY) % 7;

/** The year that a moment's week belongs to. It is Gregorian wherever the months are. @type {(moment: Moment, locale: DateLocale) => number} */
function weekYearOf({ days }, { calendar, customs }) {
  const weekStart = days - weekdayOf(days - customs.firstWeekday);
  const dateOf = /buddhist|japanese|roc/.test(calendar) ? isoDate : CALENDARS[calendar].dateOf;
  return dateOf(weekStart + 7 - customs.leastDaysInWeek).year;
}

/** @type {(field: string, locale: DateLocale, numbering: string | undefined) => (number: number) => string} */
function numberWriter(field, { tag, numberingSystem }, numbering) {
  // An override names one letter, or else holds for all of a date's numbers.
  const [, letters = "yUMLd", name] = /^(?:(\w)=)?(.*)/.exec(numbering ?? "") ?? [];
  const override = (letters.includes(field[0]) && name) || undefined;
  const numerals = override && require("./numerals.js").NUMERALS[override];
  if (numerals) return numerals;
  const system = override ?? numberingSystem;
  const length = field[0] === "G" ? 1 : field.length;
  const isShortYear = field === "yy" || field === "YY";
  const writeDigits = digitWriter(system);
  /** @type {(number: number) => string} */
  const write = (number) => (number < 0 ? symbolsOf(tag, system).minusSign + write(-number) : writeDigits(`${isShortYear ? number % 100 : number}`.padStart(length, "0")));
  /** The small numbers that have been written. @type {Record<number, string>} */
  const written = {};
  return (number) => written[number] ?? (number >= 0 && number < 100 ? (written[number] = write(number)) : write(number));
}

/** @type {(pattern: string, width: number, locale: DateLocale) => Write} */
function flexiblePeriodWriter(pattern, width, { data }) {
  const [names, { hours, hasNoon }] = [data.dayPeriods[width], data.dayPeriodRules];
  const letters = fieldsOf(pattern).join("");
  return ({ hour, minute, second }) => {
    const showsNoon = hasNoon && hour === 12 && !(minute && letters.includes("m")) && !(second && letters.includes("s"));
    return (showsNoon && names.noon) || names[hours[hour]] || (hour < 12 ? names.am : names.pm);
  };
}

/** @type {(field: string, width: number, locale: DateLocale, number: (number: number) => string) => Write} */
function monthWriter(field, width, { data }, number) {
  const context = field[0] === "M" ? "months" : "standaloneMonths";
  const names = data[context][width];
  /** @type {Write} */
  const write = field.length < 3 ? ({ date }) => number(date.month) : ({ date }) => names[date.monthName ?? date.month - 1] ?? "";
  const leap = field.length < 3 ? data.leapMonths?.numeric : data.leapMonths?.[context][width];
  return leap ? (moment) => (moment.date.isLeapMonth ? fill(leap, write(moment)) : write(moment)) : write;
}

/** @type {(field: string, locale: DateLocale) => Write} */
function zoneWriter(field, locale) {
  const { zoneName } = require("./zone-names.js");
  return ({ zone, time }) => zoneName(field, zone, time, locale);
}

/** @type {(field: string, pattern: string, locale: DateLocale, numbering: string | undefined) => Write} */
function fieldWriter(field, pattern, locale, numbering) {
  const { data } = locale;
  const width = Math.max(field.length - 3, 0);
  const number = numberWriter(field, locale, numbering);
  switch (field[0]) {
    case "G": return data.years ? ({ date }) => number(date.era) : ({ date }) => data.eras[width][date.era] ?? "";
    case "y": case "u": return ({ date }) => number(date.year);
    case "Y": return (moment) => number(weekYearOf(moment, locale));
    case "U": return ({ date }) => data.years?.[date.year - 1] ?? number(date.year);
    case "r": return ({ date }) => number(date.relatedYear ?? date.year);
    case "M": case "L": return monthWriter(field, width, locale, number);
    case "d": return ({ date }) => number(date.day);
    case "E": return ({ days }) => data.weekdays[width][weekdayOf(days)];
    case "c": return ({ days }) => data.standaloneWeekdays[width][weekdayOf(days)];
    case "a": return ({ hour }) => data.dayPeriods[width][hour < 12 ? "am" : "pm"];
    case "B": return flexiblePeriodWriter(pattern, width, locale);
    case "h": return ({ hour }) => number(hour % 12 || 12);
    case "H": return ({ hour }) => number(hour);
    case "k": return ({ hour }) => number(hour || 24);
    case "K": return ({ hour }) => number(hour % 12);
    case "m": return ({ minute }) => number(minute);
    case "s": return ({ second }) => number(second);
    case "S": return ({ millisecond }) => number(Math.floor(millisecond / 10 ** (3 - field.length)));
    case "z": case "O": case "v": return zoneWriter(field, locale);
    default: throw require("../../internal/errors.js").unsupported(`The date pattern "${pattern}" of the locale ${locale.tag}`, "choose other options");
  }
}

/** @type {(pattern: string, locale: DateLocale, numbering: string | undefined) => Piece[]} */
function compile(pattern, locale, numbering) {
  return tokenize(pattern).map(({ field, text }) =>
    field ? { type: TYPES[field[0]], letter: field[0], text, write: fieldWriter(field, pattern, locale, numbering) } : { type: "literal", letter: "", text, write: undefined },
  );
}

module.exports = { compile, momentOf };
