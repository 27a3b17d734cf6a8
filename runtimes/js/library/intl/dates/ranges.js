// Formats the range between two moments, showing once what they have in common.
"use strict";

const { intervalPatterns, reaches } = require("./intervals.js");
const { fieldsOf, fill } = require("./patterns.js");
const { Skeleton } = require("./skeletons.js");

/**
 * @typedef {import("./fields.js").Moment} Moment
 * @typedef {import("./fields.js").Piece} Piece
 * @typedef {{ piece: Piece, isEnd: boolean, source?: string }} Step a piece, and which of the two moments it shows
 * @typedef {RangeFormat} Ranges
 * @typedef {{ type: string, value: string, source: string }} RangePart
 */

const DATE_UNITS = [..."dMyG"];
const [DATE_LETTERS, TIME_LETTERS] = [/[GyYuUrMLEecd]/g, /[abBhHkKmsSzv]/g];

/** @type {(start: Moment, end: Moment) => string | undefined} */
function largestDifference(start, end) {
  const valuesOf = (/** @type {Moment} */ { date, hour, minute, second, millisecond }) => [date.era, date.year, date.month, date.day, hour < 12, hour, minute, second, millisecond];
  const others = valuesOf(end);
  return "GyMdahmsS"[valuesOf(start).findIndex((value, index) => value !== others[index])];
}

/** @type {(template: string, ...values: Step[][]) => Step[]} */
function join(template, ...values) {
  return template.split(/\{(\d)\}/).flatMap((text, index) => (index % 2 ? values[Number(text)] : [{ piece: { type: "literal", letter: "", text }, isEnd: false }]));
}

/**
 * Joins neighbouring literals, and gives each step its source. A moment's span runs from the first to the last of the fields that are
 * shown twice. If none is, there are no steps.
 * @type {(planned: Step[]) => Step[]}
 */
function withSources(planned) {
  /** @type {Step[]} */
  const steps = [];
  for (const { piece, isEnd } of planned) {
    const last = steps.at(-1);
    if (!piece.write && last && !last.piece.write) last.piece = { ...piece, text: last.piece.text + piece.text };
    else steps.push({ piece, isEnd });
  }
  const letters = steps.map(({ piece }) => piece.letter);
  const pairs = letters.map((letter, index) => [index, letter ? letters.indexOf(letter, index + 1) : -1]).filter(([, second]) => second >= 0);
  if (pairs.length === 0) return [];
  const spans = [0, 1].map((side) => pairs.map((pair) => pair[side])).map((indexes) => [Math.min(...indexes), Math.max(...indexes)]);
  const sources = steps[spans[0][0]].isEnd ? ["endRange", "startRange"] : ["startRange", "endRange"];
  return steps.map((step, index) => ({ ...step, source: sources[spans.findIndex(([first, last]) => index >= first && index <= last)] }));
}

class RangeFormat {
  #locale;
  #hourLetter;
  #skeleton;
  #date;
  #time;
  /** The two skeletons without the lengths that interval patterns ignore. */
  #plainDate;
  #plainTime;
  #intervals;
  /** @type {Map<string, Step[]>} */
  #steps = new Map();

  /** @param {import("./settings.js").Settings} settings */
  constructor({ locale, layout, hourLetter }) {
    this.#locale = locale;
    this.#hourLetter = hourLetter ?? locale.hourLetter;
    this.#skeleton = String(new Skeleton(layout.pattern));
    this.#date = this.#skeleton.match(DATE_LETTERS)?.join("") ?? "";
    this.#time = this.#withLocalHour(this.#skeleton.match(TIME_LETTERS)?.join("") ?? "");
    this.#plainDate = this.#date.replace(/M+|E+|d+/g, (field) => (field.length < (field[0] === "E" ? 4 : 3) ? field[0] : field));
    this.#plainTime = this.#time.replace(/([mzv])\1+/g, "$1");
    this.#intervals = intervalPatterns(locale.data.intervals, this.#plainTime || this.#plainDate, this.#time !== "");
  }

  /** @param {string} skeleton */
  #bestPattern(skeleton) {
    return this.#locale.bestPattern(skeleton, this.#hourLetter, true);
  }

  /** Gives a skeleton the hour and the day period that the locale's pattern for its hour has. @param {string} skeleton */
  #withLocalHour(skeleton) {
    const [, period, hour, rest] = /^([abB]*)([hHkK])+(.*)/.exec(skeleton) ?? [];
    if (!hour) return skeleton;
    const letters = fieldsOf(this.#bestPattern(hour)).join("");
    const localHour = /[hKk]/.exec(letters)?.[0] ?? "H";
    const localPeriod = /[bB]/.exec(letters)?.[0] ?? period[0] ?? "a";
    return localHour + ("hK".includes(localHour) ? localPeriod.repeat(period.length >= 5 ? 5 : period.length >= 3 ? 3 : 1) : "") + rest;
  }

  /** @type {(pattern: string, isEnd: boolean) => Step[]} */
  #show(pattern, isEnd) {
    return this.#locale.layoutOf(pattern).pieces.map((piece) => ({ piece, isEnd }));
  }

  /** Shows both moments in full. @param {string} skeleton */
  #showBoth(skeleton) {
    const pattern = this.#bestPattern(skeleton);
    return join(this.#locale.data.intervalFallback, this.#show(pattern, false), this.#show(pattern, true));
  }

  /** An interval pattern turns to the other moment at the first letter that it repeats. @param {string} pattern */
  #showInterval(pattern) {
    const steps = this.#show(pattern, false);
    const turn = steps.findIndex(({ piece: { letter } }, index) => letter && steps.slice(0, index).some(({ piece }) => piece.letter === letter));
    const { intervalFallback } = this.#locale.data;
    const isEndFirst = intervalFallback.indexOf("{1}") < intervalFallback.indexOf("{0}");
    return steps.map(({ piece }, index) => ({ piece, isEnd: (turn >= 0 && index >= turn) !== isEndFirst }));
  }

  /** Returns no steps if the pattern cannot show the difference. @type {(unit: string) => Step[]} */
  #plan(unit) {
    const { intervalJoiner } = this.#locale.data;
    const [date, time, intervals] = [this.#date, this.#time, this.#intervals];
    const isSameDay = !DATE_UNITS.includes(unit);
    if (time && !isSameDay) {
      if (!date) return this.#showBoth(`${unit === "G" ? "G" : ""}yMd${time}`);
      const added = DATE_UNITS.slice(0, DATE_UNITS.indexOf(unit) + 1).filter((letter) => !date.includes(letter));
      if (intervals && added.includes(unit)) return this.#showBoth(added.reverse().join("") + this.#skeleton);
    }
    const interval = intervals?.[unit];
    if (interval) return this.#showInterval(date && time ? fill(intervalJoiner, interval, this.#bestPattern(date)) : interval);
    if (!reaches(this.#bestPattern(this.#skeleton), unit)) return [];
    if (isSameDay && date && time) return join(intervalJoiner, this.#showBoth(this.#plainTime), this.#show(this.#bestPattern(this.#plainDate), false));
    return this.#showBoth(this.#skeleton);
  }

  /**
   * Returns nothing if the two moments would look the same.
   * @type {(start: Moment, end: Moment) => RangePart[] | undefined}
   */
  toParts(start, end) {
    const unit = largestDifference(start, end);
    if (!unit) return undefined;
    const steps = this.#steps.get(unit) ?? withSources(this.#plan(unit));
    this.#steps.set(unit, steps);
    const parts = steps.map(({ piece, isEnd, source = "shared" }) => ({ type: piece.type, value: piece.write?.(isEnd ? end : start) ?? piece.text, source }));
    return parts.length > 0 ? parts.filter(({ value }) => value) : undefined;
  }
}

module.exports = { RangeFormat };
