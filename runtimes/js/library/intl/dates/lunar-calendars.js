// The calendars whose months follow the real moon: `islamic`, `chinese` and `dangi`. Days count from 1970.
"use strict";

const { isWaxing, sunLongitude } = require("./astronomy.js");

/** @typedef {import("./calendars.js").CalendarDate} CalendarDate */

const { floor, PI, round } = Math;
const SYNODIC_MONTH = 29.530588853;
const HIJRA = -492_148;
/** A day close to the winter solstice of 1970. */
const DECEMBER_21 = 354;
/** The first year of the first cycle of sixty. */
const FIRST_CYCLE = -2636;

/** The day of the new moon that is nearest to a guess, in a zone so many days ahead of UTC. @type {(guess: number, ahead: number) => number} */
function newMoonNear(guess, ahead) {
  let day = floor(guess);
  while (!isWaxing(day - ahead)) day++;
  while (isWaxing(day - ahead)) day--;
  return day;
}

/** @type {(day: number, ahead: number) => number} */
function latestNewMoon(day, ahead) {
  const months = floor((day - HIJRA) / SYNODIC_MONTH + 0.5);
  const moon = newMoonNear(HIJRA + months * SYNODIC_MONTH, ahead);
  return moon <= day ? moon : newMoonNear(moon - SYNODIC_MONTH, ahead);
}

/** A month starts at the first midnight UTC after a new moon. @type {(days: number) => CalendarDate} */
function hijriDate(days) {
  const moon = latestNewMoon(days - 1, 0);
  const months = round((moon - HIJRA) / SYNODIC_MONTH);
  const years = floor(months / 12);
  return { era: 0, year: years + 1, month: months - years * 12 + 1, day: days - moon };
}

/**
 * The eleventh month holds the winter solstice. Where thirteen months lie between two, the first in which the sun enters no new sign
 * is a leap month.
 * @type {(days: number, isoYear: number, hoursAhead: number) => CalendarDate}
 */
function lunisolarDate(days, isoYear, hoursAhead) {
  const ahead = hoursAhead / 24;
  const signOn = (/** @type {number} */ day) => floor((6 * sunLongitude(day - ahead)) / PI);
  const eleventhMonthOf = (/** @type {number} */ year) => {
    let day = floor((year - 1970) * 365.2422) + DECEMBER_21 - 5;
    while (signOn(day + 1) < 9) day++;
    return latestNewMoon(day, ahead);
  };
  const startYear = days < eleventhMonthOf(isoYear) ? isoYear - 1 : isoYear;
  const [first, current] = [eleventhMonthOf(startYear), latestNewMoon(days, ahead)];
  const monthsTo = (/** @type {number} */ moon) => round((moon - first) / SYNODIC_MONTH);
  const signOfMonth = (/** @type {number} */ index) => signOn(newMoonNear(first + index * SYNODIC_MONTH, ahead));
  const index = monthsTo(current);
  let leapIndex = monthsTo(eleventhMonthOf(startYear + 1)) === 13 ? 1 : Infinity;
  while (leapIndex <= index && signOfMonth(leapIndex) !== signOfMonth(leapIndex + 1)) leapIndex++;

  const sinceEleventh = index < leapIndex ? index : index - 1;
  const relatedYear = sinceEleventh < 2 ? startYear : startYear + 1;
  const cycles = floor((relatedYear - FIRST_CYCLE) / 60);
  const month = ((sinceEleventh + 10) % 12) + 1;
  return { era: cycles + 1, year: relatedYear - FIRST_CYCLE - cycles * 60 + 1, relatedYear, month, isLeapMonth: index === leapIndex, day: days - current + 1 };
}

module.exports = { hijriDate, lunisolarDate };
