// Histograms. Like Node's, they keep each value only to so many significant figures, which bounds their memory.
"use strict";

const { integer, outOfRange, wrongType } = require("../internal/errors.js");
const { now } = require("../internal/globals.js");
const { INTERNAL, checkInternal, defineInspection, toDictionary } = require("../web/webidl.js");

const EMPTY_MINIMUM = 2n ** 63n - 1n;

/** @type {(name: string, value: unknown, least: number) => number} */
const checkedValue = (name, value, least) => integer(name, typeof value === "bigint" ? Number(value) : value, least, Number.MAX_SAFE_INTEGER);

/** @type {(histogram: Histogram, value: number, times?: number) => void} */
let count;
/** @type {(histogram: Histogram, other: any) => void} */
let merge;

class Histogram {
  /** How many values fell in each range, by the range's start. @type {Map<number, number>} */
  #ranges = new Map();
  #count = 0;
  #exceeds = 0;
  #narrowest;
  #highest;
  /** Beyond this many ranges, their width doubles. */
  #precision;

  /** @param {symbol} [key] */
  constructor(key = undefined, { lowest = 1, highest = Number.MAX_SAFE_INTEGER, figures = 3 } = {}) {
    checkInternal(key);
    this.#narrowest = 2 ** Math.floor(Math.log2(lowest));
    this.#highest = highest;
    this.#precision = 2 ** Math.ceil(Math.log2(2 * 10 ** figures));
  }

  static {
    count = (histogram, value, times = 1) => {
      if (value > histogram.#highest) return void (histogram.#exceeds += times);
      const start = value - (value % histogram.#widthAt(value));
      histogram.#ranges.set(start, (histogram.#ranges.get(start) ?? 0) + times);
      histogram.#count += times;
    };
    merge = (histogram, other) => {
      if (!(other instanceof RecordableHistogram)) throw wrongType("other", "an instance of RecordableHistogram", other);
      histogram.#exceeds += other.#exceeds;
      for (const [start, times] of other.#sorted()) count(histogram, start, times);
    };
  }

  /** @param {number} value */
  #widthAt(value) {
    let width = this.#narrowest;
    while (value >= width * this.#precision) width *= 2;
    return width;
  }

  /** @param {number} start */
  #endOf(start) {
    return start + this.#widthAt(start) - 1;
  }

  #sorted() {
    return [...this.#ranges].sort(([one], [other]) => one - other);
  }

  /** @param {(value: number) => number} measure */
  #average(measure) {
    let sum = 0;
    for (const [start, times] of this.#sorted()) sum += times * measure(start + Math.floor(this.#widthAt(start) / 2));
    return sum / this.#count;
  }

  /** @param {number} rank how many values are at most the result */
  #valueAt(rank) {
    for (const [start, times] of this.#sorted()) if ((rank -= times) <= 0) return this.#endOf(start);
    return 0;
  }

  get count() {
    return this.#count;
  }

  get min() {
    return this.#sorted()[0]?.[0] ?? Number(EMPTY_MINIMUM);
  }

  get max() {
    return this.#valueAt(this.#count);
  }

  get mean() {
    return this.#average((value) => value);
  }

  get stddev() {
    const { mean } = this;
    return Math.sqrt(this.#average((value) => (value - mean) ** 2));
  }

  get exceeds() {
    return this.#exceeds;
  }

  /** @param {number} percentile */
  percentile(percentile) {
    if (typeof percentile !== "number") throw wrongType("percentile", "of type number", percentile);
    if (!(percentile > 0 && percentile <= 100)) throw outOfRange(`The value of "percentile" is out of range. It must be > 0 && <= 100. Received ${percentile}`);
    return this.#valueAt(Math.max(Math.round((percentile / 100) * this.#count), 1));
  }

  /** Each step goes half the way that is left to 100. */
  get percentiles() {
    const found = new Map();
    let [percentile, seen, last] = [0, 0, 0];
    for (const [start, times] of this.#sorted()) {
      [seen, last] = [seen + times, start];
      while (percentile <= (100 * seen) / this.#count) {
        found.set(percentile, start);
        percentile += (100 - percentile) / 2;
        if (seen === this.#count) break;
      }
    }
    return found.set(100, last);
  }

  get countBigInt() {
    return BigInt(this.#count);
  }

  get minBigInt() {
    return this.#count > 0 ? BigInt(this.min) : EMPTY_MINIMUM;
  }

  get maxBigInt() {
    return BigInt(this.max);
  }

  get exceedsBigInt() {
    return BigInt(this.#exceeds);
  }

  get percentilesBigInt() {
    return new Map(Array.from(this.percentiles, ([percentile, value]) => [percentile, BigInt(value)]));
  }

  /** @param {number} percentile */
  percentileBigInt(percentile) {
    return BigInt(this.percentile(percentile));
  }

  reset() {
    this.#ranges.clear();
    this.#count = this.#exceeds = 0;
  }

  toJSON() {
    return { count: this.count, min: this.min, max: this.max, mean: this.mean, exceeds: this.exceeds, stddev: this.stddev, percentiles: Object.fromEntries(this.percentiles) };
  }
}

defineInspection(Histogram, (histogram) => ({ ...histogram.toJSON(), percentiles: histogram.percentiles }));

class RecordableHistogram extends Histogram {
  /** @type {number | undefined} */
  #previous;

  /** @param {number | bigint} value */
  record(value) {
    count(this, checkedValue("val", value, 1));
  }

  recordDelta() {
    const time = now();
    if (this.#previous !== undefined) count(this, Math.round((time - this.#previous) * 1e6));
    this.#previous = time;
  }

  /** @param {unknown} other */
  add(other) {
    merge(this, other);
  }
}

/** @param {unknown} [options] */
function createHistogram(options = undefined) {
  const { lowest = 1, highest = Number.MAX_SAFE_INTEGER, figures = 3 } = toDictionary(options);
  const least = checkedValue("options.lowest", lowest, 1);
  return new RecordableHistogram(INTERNAL, { lowest: least, highest: checkedValue("options.highest", highest, 2 * least), figures: integer("options.figures", figures, 1, 5) });
}

module.exports = { Histogram, count, createHistogram };
