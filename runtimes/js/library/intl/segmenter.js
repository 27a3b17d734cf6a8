// Intl.Segmenter, over the host's boundaries.
"use strict";

const native = require("../internal/native.js");
const { tagClass } = require("./classes.js");
const { hasLocale } = require("./data.js");
const { canonicalizeLocaleList, resolveLocale, supportedLocalesOf } = require("./locales.js");
const { checkMatcher, requireOptions, stringOption } = require("./options.js");

const OWNER = "Intl.Segmenter";

/** @typedef {{ locale: string, granularity: any }} Resolved */

class SegmentIterator {
  #segmentAt;
  #position = 0;

  /** @param {(position: number) => object | undefined} segmentAt */
  constructor(segmentAt) {
    this.#segmentAt = segmentAt;
  }

  next() {
    const value = this.#segmentAt(this.#position++);
    return { value, done: value === undefined };
  }
}

Object.setPrototypeOf(SegmentIterator.prototype, Iterator.prototype);
Object.defineProperty(SegmentIterator.prototype, Symbol.toStringTag, { value: "Segmenter String Iterator", configurable: true });

class Segments {
  #input;
  #hasWords;
  /** Each segment's end, doubled, plus one if it is a word. */
  #ends;

  /**
   * @param {Resolved} resolved
   * @param {string} input
   */
  constructor({ locale, granularity }, input) {
    this.#input = input;
    this.#hasWords = granularity === "word";
    if (this.#hasWords && /[\u3041-\u30ff\u4e00-\u9fff]/.test(input)) {
      require("../internal/errors.js").warnOnce("Intl.Segmenter with Chinese or Japanese", "may end words elsewhere than Node does, as it takes the longest word in its dictionary");
    }
    this.#ends = native.group("intl").segment(locale, input, granularity);
  }

  /** @param {number} position */
  #segmentAt(position) {
    const ends = this.#ends;
    const input = this.#input;
    if (position >= ends.length) return undefined;
    const index = position === 0 ? 0 : ends[position - 1] >> 1;
    const segment = input.slice(index, ends[position] >> 1);
    return this.#hasWords ? { segment, index, input, isWordLike: ends[position] % 2 === 1 } : { segment, index, input };
  }

  /** @param {number} index */
  containing(index) {
    const unit = Math.trunc(index) || 0;
    let [low, high] = [0, this.#ends.length];
    while (low < high) {
      const middle = (low + high) >> 1;
      if (this.#ends[middle] >> 1 <= unit) low = middle + 1;
      else high = middle;
    }
    return unit < 0 ? undefined : this.#segmentAt(low);
  }

  [Symbol.iterator]() {
    return new SegmentIterator((position) => this.#segmentAt(position));
  }
}

class Segmenter {
  /** @type {Resolved} */
  #resolved;

  /**
   * @param {unknown} [locales]
   * @param {any} [options]
   */
  constructor(locales = undefined, options = undefined) {
    const requested = canonicalizeLocaleList(locales);
    options = requireOptions(options);
    checkMatcher(options, OWNER);
    this.#resolved = { locale: resolveLocale(requested, {}, hasLocale).locale, granularity: stringOption(options, "granularity", ["grapheme", "word", "sentence"], "grapheme", OWNER) };
  }

  /** @type {(locales: unknown, options?: unknown) => string[]} */
  static supportedLocalesOf(locales, options = undefined) {
    return supportedLocalesOf(OWNER, locales, options, hasLocale);
  }

  resolvedOptions() {
    return { ...this.#resolved };
  }

  /** @param {unknown} text */
  segment(text) {
    return new Segments(this.#resolved, `${text}`);
  }
}

tagClass(Segmenter);

module.exports = { Segmenter };
