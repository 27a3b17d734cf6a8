// Turns a count of days from 1970 into a date in each calendar.
"use strict";

const { unsupported } = require("../../internal/errors.js");
const native = require("../../internal/native.js");
const { sharedData } = require("../data.js");

/**
 * `era` and `monthName` are indexes into CLDR's names. `relatedYear` is the Gregorian year in which the year starts.
 * @typedef {{ era: number, year: number, month: number, day: number, monthName?: number, isLeapMonth?: boolean, relatedYear?: number }} CalendarDate
 * @typedef {{ section: string, dateOf: (days: number) => CalendarDate }} Calendar
 */

const { floor } = Math;
/** The first of March of year 0, in each calendar. Years that start in March end with their leap day. */
const [GREGORIAN_EPOCH, JULIAN_EPOCH] = [-719_468, -719_470];
/** 15 October 1582. */
const GREGORIAN_REFORM = -141_427;

/**
 * Counts years from `firstYear`, with a leap year in every four.
 * @type {(days: number, firstYear: number) => CalendarDate}
 */
function dateAfter(days, firstYear) {
  const years = floor((4 * days + 3) / 1461);
  const dayOfYear = days - floor((1461 * years) / 4);
  const months = floor((5 * dayOfYear + 2) / 153);
  return { era: 0, year: firstYear + years + (months > 9 ? 1 : 0), month: ((months + 2) % 12) + 1, day: dayOfYear - floor((153 * months + 2) / 5) + 1 };
}

/** The year before 1 is 0. @param {number} days */
function isoDate(days) {
  const centuries = floor((4 * (days - GREGORIAN_EPOCH) + 3) / 146_097);
  return dateAfter(days - GREGORIAN_EPOCH - floor((146_097 * centuries) / 4), centuries * 100);
}

/** In Node, the calendars that share the Gregorian months are Julian before the reform. @param {number} days */
const historicalDate = (days) => (days < GREGORIAN_REFORM ? dateAfter(days - JULIAN_EPOCH, 0) : isoDate(days));

/** Years before the first are counted backwards, in era 0. @type {(date: CalendarDate, firstYear: number) => CalendarDate} */
function inTwoEras(date, firstYear) {
  date.era = date.year < firstYear ? 0 : 1;
  date.year = date.era ? date.year - firstYear + 1 : firstYear - date.year;
  return date;
}

/** @param {number} days */
function buddhistDate(days) {
  const date = historicalDate(days);
  return { ...date, year: date.year + 543 };
}

/** @param {number} days */
function japaneseDate(days) {
  const date = historicalDate(days);
  /** @type {number[][]} */
  const starts = sharedData("japanese-eras");
  const era = Math.max(starts.findLastIndex(([year, month, day]) => (date.year - year || date.month - month || date.day - day) >= 0), 0);
  return { ...date, era, year: date.year - starts[era][0] + 1 };
}

/** @type {(calendar: string, days: number) => CalendarDate & { eraCode: string, ordinalMonth: number }} */
function hostDate(calendar, days) {
  const date = native.group("intl").calendarDate(calendar, days);
  if (!date) throw unsupported(`The year ${isoDate(days).year} in the ${calendar} calendar`);
  const [eraCode, year, relatedYear, monthCode, ordinalMonth, day] = date;
  return { era: 0, eraCode, year, relatedYear, month: parseInt(monthCode.slice(1)), ordinalMonth, isLeapMonth: monthCode.endsWith("L"), day };
}

/** CLDR names the months of a leap year, and then Adar II. @param {number} days */
function hebrewDate(days) {
  const { year, relatedYear, month, ordinalMonth, isLeapMonth, day } = hostDate("hebrew", days);
  const monthName = month === 6 && ordinalMonth === 7 ? 13 : month > 5 || isLeapMonth ? month : month - 1;
  return { era: 0, year, relatedYear, month: ordinalMonth, monthName, day };
}

/** @type {(calendar: string) => Calendar} */
const hijri = (calendar) => ({
  section: "islamic",
  dateOf(days) {
    const date = hostDate(calendar, days);
    return date.eraCode === "bh" ? { ...date, year: 1 - date.year } : date;
  },
});

/** @type {(section: string, hoursAheadIn: (year: number) => number) => Calendar} */
const lunisolar = (section, hoursAheadIn) => ({
  section,
  dateOf(days) {
    const { year } = isoDate(days);
    if (Math.abs(year) > 9999) throw unsupported(`The year ${year} in the ${section} calendar`);
    return require("./lunar-calendars.js").lunisolarDate(days, year, hoursAheadIn(year));
  },
});

/** @param {number} days */
function ethiopicDate(days) {
  const date = hostDate("ethiopic", days);
  return { ...date, era: date.eraCode === "aa" ? 0 : 1 };
}

/** @type {Calendar} */
const lunarHijri = { section: "islamic", dateOf: (days) => require("./lunar-calendars.js").hijriDate(days) };

/** By BCP 47's name. @type {Record<string, Calendar>} */
const CALENDARS = {
  buddhist: { section: "buddhist", dateOf: buddhistDate },
  chinese: lunisolar("chinese", () => 8),
  coptic: { section: "coptic", dateOf: (days) => inTwoEras(hostDate("coptic", days), 1) },
  dangi: lunisolar("dangi", (year) => (year > 1911 ? 9 : year === 1897 ? 7 : 8)),
  ethioaa: { section: "ethiopic-amete-alem", dateOf: (days) => hostDate("ethioaa", days) },
  ethiopic: { section: "ethiopic", dateOf: ethiopicDate },
  gregory: { section: "", dateOf: (days) => inTwoEras(isoDate(days), 1) },
  hebrew: { section: "hebrew", dateOf: hebrewDate },
  indian: { section: "indian", dateOf: (days) => hostDate("indian", days) },
  islamic: lunarHijri,
  "islamic-civil": hijri("islamic-civil"),
  "islamic-rgsa": lunarHijri,
  "islamic-tbla": hijri("islamic-tbla"),
  "islamic-umalqura": hijri("islamic-umalqura"),
  iso8601: { section: "iso8601", dateOf: (days) => inTwoEras(isoDate(days), 1) },
  japanese: { section: "japanese", dateOf: japaneseDate },
  persian: { section: "persian", dateOf: (days) => hostDate("persian", days) },
  roc: { section: "roc", dateOf: (days) => inTwoEras(historicalDate(days), 1912) },
};

module.exports = { CALENDARS, isoDate };
