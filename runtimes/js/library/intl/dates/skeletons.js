// Skeletons, which list a pattern's fields without their order or punctuation, and the weights by which ICU compares them.
"use strict";

const { fieldsOf } = require("./patterns.js");

/** The kinds of field, from the largest unit to the smallest. A set of kinds is a mask with these bits. */
const KINDS = ["era", "year", "month", "weekday", "day", "dayPeriod", "hour", "minute", "second", "fraction", "zone"];
const [MONTH, WEEKDAY, DAY_PERIOD, HOUR, MINUTE, SECOND, FRACTION] = ["month", "weekday", "dayPeriod", "hour", "minute", "second", "fraction"].map((kind) => KINDS.indexOf(kind));

const ALWAYS = Infinity;
/**
 * Each letter's kind, how far it is from the kind's usual letter, and the greatest length at which it is a number.
 * @type {Record<string, [kind: number, remoteness: number, longestNumber: number]>}
 */
const LETTERS = {
  G: [0, 0, 0],
  y: [1, 0, ALWAYS], Y: [1, 1, ALWAYS], u: [1, 2, ALWAYS], r: [1, 3, ALWAYS], U: [1, 0, 0],
  M: [2, 0, 2], L: [2, 1, 2],
  E: [3, 0, 0], e: [3, 1, 2], c: [3, 2, 2],
  d: [4, 0, ALWAYS],
  a: [5, 0, 0], b: [5, 1, 0], B: [5, 3, 0],
  h: [6, 0, ALWAYS], K: [6, 1, ALWAYS], H: [6, 10, ALWAYS], k: [6, 11, ALWAYS],
  m: [7, 0, ALWAYS],
  s: [8, 0, ALWAYS],
  S: [9, 0, ALWAYS],
  z: [10, 0, 0], O: [10, 1, 0], V: [10, 1, 0], Z: [10, 1, 0], v: [10, 2, 0],
};
const [NUMERIC, NARROW, SHORT, LONG, PER_LETTER] = [0x100, -0x101, -0x103, -0x104, 0x10];

/** @type {(field: string) => number | undefined} */
const kindOf = (field) => LETTERS[field[0]]?.[0];

/** Numbers weigh more than zero, and names less. @param {string} field */
function weightOf(field) {
  const [, remoteness, longestNumber] = LETTERS[field[0]];
  if (field.length <= longestNumber) return NUMERIC + remoteness * PER_LETTER + field.length;
  return (field.length < 4 ? SHORT : field.length === 4 ? LONG : NARROW) - remoteness * PER_LETTER;
}

/** The mask that `Skeleton` would give, at a fraction of the cost. @param {string} skeleton */
function maskOf(skeleton) {
  let mask = 0;
  for (let index = 0; index < skeleton.length; index++) mask |= 1 << LETTERS[skeleton[index]][0];
  if (!(mask & (1 << HOUR))) return mask;
  return skeleton.includes("H") || skeleton.includes("k") ? mask & ~(1 << DAY_PERIOD) : mask | (1 << DAY_PERIOD);
}

class Skeleton {
  /** By kind. An absent field is empty. */
  fields = KINDS.map(() => "");
  /** By kind. An absent field weighs nothing. */
  weights = KINDS.map(() => 0);
  mask = 0;
  #impliesDayPeriod = false;

  /** @param {string} pattern a pattern or a skeleton */
  constructor(pattern) {
    const { fields } = this;
    for (const field of fieldsOf(pattern)) {
      const kind = kindOf(field);
      if (kind !== undefined) fields[kind] = field;
    }
    if (fields[MINUTE] && fields[FRACTION]) fields[SECOND] ||= "s";
    const hour = fields[HOUR][0];
    if (hour === "H" || hour === "k") fields[DAY_PERIOD] = "";
    else if (hour && !fields[DAY_PERIOD]) [fields[DAY_PERIOD], this.#impliesDayPeriod] = ["a", true];
    for (let kind = 0; kind < fields.length; kind++) {
      if (!fields[kind]) continue;
      this.weights[kind] = weightOf(fields[kind]);
      this.mask |= 1 << kind;
    }
  }

  /** The skeleton without the lengths that only pad a number or repeat a width. */
  get base() {
    return this.fields.map((field, kind) => (this.weights[kind] > 0 || (field.length < 4 && kind !== MONTH && field[0] !== "c") ? field[0] : field)).join("");
  }

  toString() {
    return this.fields.filter((_, kind) => kind !== DAY_PERIOD || !this.#impliesDayPeriod).join("");
  }
}

module.exports = { DAY_PERIOD, FRACTION, HOUR, KINDS, MINUTE, MONTH, SECOND, Skeleton, WEEKDAY, kindOf, maskOf, weightOf };
