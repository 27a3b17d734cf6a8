// Intl.PluralRules.
"use strict";

const { tagClass } = require("./classes.js");
const { sharedData } = require("./data.js");
const { canonicalizeLocaleList, resolveLocale, supportedLocalesOf } = require("./locales.js");
const { toDecimal } = require("./numbers/decimal.js");
const { pluralRules, selectPlural, selectPluralRange } = require("./numbers/plurals.js");
const { applyPrecision, readPrecision, resolvedRounding } = require("./numbers/precision.js");
const { checkMatcher, coerceOptions, stringOption } = require("./options.js");

const OWNER = "Intl.PluralRules";

const isAvailable = (/** @type {string} */ locale) => locale !== "und" && Object.hasOwn(sharedData("plurals-cardinal").languages, locale);

class PluralRules {
  #locale;
  #type;
  #precision;
  #rules;

  /**
   * @param {unknown} [locales]
   * @param {any} [options]
   */
  constructor(locales = undefined, options = undefined) {
    const requested = canonicalizeLocaleList(locales);
    options = coerceOptions(options, OWNER);
    checkMatcher(options, OWNER);
    this.#type = stringOption(options, "type", ["cardinal", "ordinal"], "cardinal", OWNER);
    this.#precision = readPrecision(options, 0, 3, false, OWNER);
    this.#locale = resolveLocale(requested, {}, isAvailable).locale;
    this.#rules = pluralRules(this.#locale, this.#type);
  }

  /** @type {(locales: unknown, options?: unknown) => string[]} */
  static supportedLocalesOf(locales, options = undefined) {
    return supportedLocalesOf(OWNER, locales, options, isAvailable);
  }

  resolvedOptions() {
    const { minimumIntegerDigits, fraction, significant } = this.#precision;
    const pluralCategories = [...this.#rules.map(([category]) => category).sort(), "other"];
    return { locale: this.#locale, type: this.#type, minimumIntegerDigits, ...(significant ?? fraction), pluralCategories, ...resolvedRounding(this.#precision) };
  }

  /** @param {number} number */
  #select(number) {
    if (!Number.isFinite(number)) return "other";
    const { decimal, fractionDigits } = applyPrecision(toDecimal(number), this.#precision);
    return selectPlural(this.#rules, decimal, fractionDigits);
  }

  /** @param {number} value */
  select(value) {
    return this.#select(+value);
  }

  /** @type {(start: number, end: number) => string} */
  selectRange(start, end) {
    if (start === undefined || end === undefined) throw new TypeError(`Invalid ${start === undefined ? "start" : "end"}Range : undefined`);
    const [first, last] = [+start, +end];
    if (Number.isNaN(first) || Number.isNaN(last)) throw new RangeError(Number.isNaN(first) ? `Invalid startRange : ${start}` : `Invalid endRange : ${end}`);
    return selectPluralRange(this.#locale, this.#select(first), this.#select(last));
  }
}

tagClass(PluralRules);

module.exports = { PluralRules };
