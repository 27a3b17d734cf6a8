// Finds a locale's interval pattern for a skeleton and the largest field that differs, with ICU's choices.
"use strict";

const { fieldsOf, replaceFields } = require("./patterns.js");

/**
 * @typedef {Record<string, Record<string, string>>} Intervals
 * @typedef {{ skeleton: string, isExact: boolean }} Match
 */

/** The letters that show each unit, from the largest to the smallest. A unit goes by its first letter. */
const UNITS = ["GzOv", "yYuUr", "ML", "dEec", "a", "hHkK", "m", "s", "S"];
const [OTHER_FORM, OTHER_FIELD] = [0x100, 0x1000];
/** The data has patterns only for the second letter of each pair. @type {Record<string, string>} */
const LISTED_AS = { z: "v", k: "H", K: "h", a: "", b: "" };

const rankOf = (/** @type {string} */ field) => UNITS.findIndex((letters) => letters.includes(field[0]));

/** Whether a pattern has a field as small as the unit. @type {(pattern: string, unit: string) => boolean} */
const reaches = (pattern, unit) => fieldsOf(pattern).some((field) => rankOf(field) >= rankOf(unit));

/** @param {string} skeleton */
function lengthsOf(skeleton) {
  /** @type {Record<string, number>} */
  const lengths = {};
  for (const letter of skeleton) lengths[letter] = (lengths[letter] ?? 0) + 1;
  return lengths;
}

/** The nearest listed skeleton that has the same fields. @type {(intervals: Intervals, skeleton: string) => Match | undefined} */
function nearest(intervals, skeleton) {
  const listed = skeleton.replace(/[zkKab]/g, (letter) => LISTED_AS[letter]);
  const wanted = lengthsOf(listed);
  let [best, least] = ["", OTHER_FIELD];
  for (const candidate of Object.keys(intervals)) {
    const lengths = lengthsOf(candidate);
    let distance = 0;
    for (const letter of Object.keys({ ...wanted, ...lengths })) {
      const [one, other] = [wanted[letter], lengths[letter]];
      distance += !one || !other ? OTHER_FIELD : letter === "M" && one > 2 !== other > 2 ? OTHER_FORM : Math.abs(one - other);
    }
    if (distance < least) [best, least] = [candidate, distance];
  }
  return best ? { skeleton: best, isExact: least === 0 && listed === skeleton } : undefined;
}

/** Gives a listed skeleton's pattern the letters and the greater lengths that are wanted. @type {(pattern: string, listed: string, wanted: string) => string} */
function widen(pattern, listed, wanted) {
  /** @type {Record<string, number>[]} */
  const [from, to] = [{ a: 1, ...lengthsOf(listed) }, lengthsOf(wanted)];
  return replaceFields(pattern, (field) => {
    const letter = [..."zkK"].find((other) => to[other] && LISTED_AS[other] === field[0]) ?? field[0];
    const key = letter === "L" ? "M" : letter;
    return letter.repeat(from[key] === field.length && to[key] > field.length ? to[key] : field.length);
  });
}

/** @type {(intervals: Intervals, skeleton: string, match: Match) => Record<string, string>} */
function timeIntervals(intervals, skeleton, match) {
  const { a, h, m } = intervals[match.skeleton];
  const patterns = Object.entries({ a: a ?? (reaches(match.skeleton, "a") ? h : undefined), h, m });
  return Object.fromEntries(patterns.flatMap(([unit, pattern]) => (pattern ? [[unit, widen(pattern, match.skeleton, skeleton)]] : [])));
}

/**
 * Where a unit differs that the skeleton lacks, its field is added.
 * @type {(intervals: Intervals, skeleton: string, match: Match) => Record<string, string>}
 */
function dateIntervals(intervals, skeleton, match) {
  /** @type {Record<string, string>} */
  const patterns = {};
  let listed = match.skeleton;
  /** Once the month's pattern has needed a field added, ICU goes on from the skeleton with every field added so far. */
  let [extended, accumulates] = [/** @type {string[] | undefined} */ (undefined), false];
  for (const unit of "dMyG") {
    let pattern = intervals[listed]?.[unit];
    let source = listed;
    if (!pattern && reaches(listed, unit)) {
      extended = [unit + skeleton, unit + listed];
      if (accumulates) [skeleton, listed, source] = [extended[0], extended[1], extended[1]];
      pattern = intervals[extended[1]]?.[unit];
      const other = !pattern && match.isExact ? nearest(intervals, extended[1]) : undefined;
      if (other) [pattern, source] = [intervals[other.skeleton][unit], other.skeleton];
    }
    if (!pattern) continue;
    patterns[unit] = widen(pattern, source, skeleton);
    if (unit === "M" && extended) [skeleton, listed, accumulates] = [extended[0], extended[1], true];
  }
  return patterns;
}

/**
 * The patterns by unit, or nothing if the locale lists no skeleton with these fields.
 * @type {(intervals: Intervals, skeleton: string, isTime: boolean) => Record<string, string> | undefined}
 */
function intervalPatterns(intervals, skeleton, isTime) {
  const match = nearest(intervals, skeleton);
  return match && (isTime ? timeIntervals : dateIntervals)(intervals, skeleton, match);
}

module.exports = { intervalPatterns, reaches };
