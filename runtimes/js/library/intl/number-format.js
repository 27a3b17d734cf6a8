// Intl.NumberFormat.
"use strict";

const { callable, tagClass } = require("./classes.js");
const { sharedData } = require("./data.js");
const { canonicalizeLocaleList, hasOwnData, resolveLocale, supportedLocalesOf } = require("./locales.js");
const { defaultNumberingSystem, isNumberingSystem } = require("./numbering-systems.js");
const { toDecimal } = require("./numbers/decimal.js");
const { Formatter } = require("./numbers/formatter.js");
const { textOf, tidyParts } = require("./numbers/patterns.js");
const { readPrecision, resolvedRounding } = require("./numbers/precision.js");
const { checkMatcher, coerceOptions, keywordOption, stringOption } = require("./options.js");

const OWNER = "Intl.NumberFormat";

/** Node leaves out the locales that have no numbers of their own. */
const isAvailable = (/** @type {string} */ locale) => hasOwnData(locale) && !["lag", "lkt", "mgo", "za"].includes(locale.split("-")[0]);

/** @type {(options: any) => import("./numbers/formatter.js").Settings["measure"]} */
function readMeasure(options) {
  const style = stringOption(options, "style", ["decimal", "percent", "currency", "unit"], "decimal", OWNER);
  const currency = stringOption(options, "currency", undefined, undefined, OWNER);
  if (currency === undefined && style === "currency") throw new TypeError("Currency code is required with currency style.");
  if (currency !== undefined && !/^[A-Za-z]{3}$/.test(currency)) throw new RangeError(`Invalid currency code : ${currency}`);
  const currencyDisplay = stringOption(options, "currencyDisplay", ["code", "symbol", "name", "narrowSymbol"], "symbol", OWNER);
  const currencySign = stringOption(options, "currencySign", ["standard", "accounting"], "standard", OWNER);
  const unit = stringOption(options, "unit", undefined, undefined, OWNER);
  if (unit === undefined && style === "unit") throw new TypeError(`Invalid unit argument for ${OWNER}() ''`);
  if (unit !== undefined && !require("./numbers/units.js").isUnit(unit)) throw new RangeError(`Invalid unit argument for ${OWNER}() '${unit}'`);
  const unitDisplay = stringOption(options, "unitDisplay", ["short", "narrow", "long"], "short", OWNER);
  if (style === "currency") return { style, currency: currency?.toUpperCase(), currencyDisplay, currencySign };
  return style === "unit" ? { style, unit, unitDisplay } : { style };
}

/** @type {(value: unknown, fallback: string) => string | false} */
function readGrouping(value, fallback) {
  if (value === undefined) return fallback;
  if (value === true || !value) return value === true && "always";
  const text = stringOption({ useGrouping: value }, "useGrouping", ["min2", "auto", "always", "true", "false"], fallback, OWNER);
  return text === "true" || text === "false" ? fallback : text;
}

/** @type {(value: unknown, name: string) => import("./numbers/decimal.js").Decimal} */
function rangeEnd(value, name) {
  const decimal = toDecimal(value);
  if (decimal.special === "nan") throw new RangeError(`Invalid ${name} : ${value}`);
  return decimal;
}

class NumberFormat {
  #locale;
  #settings;
  #formatter;
  /** @type {((value: unknown) => string) | undefined} */
  #format;

  /**
   * @param {unknown} [locales]
   * @param {any} [options]
   */
  constructor(locales = undefined, options = undefined) {
    const requested = canonicalizeLocaleList(locales);
    options = coerceOptions(options, OWNER);
    checkMatcher(options, OWNER);
    const { locale, dataLocale, keywords } = resolveLocale(requested, { nu: { option: keywordOption(options, "numberingSystem"), isSupported: isNumberingSystem } }, isAvailable);
    const measure = readMeasure(options);
    const notation = stringOption(options, "notation", ["standard", "scientific", "engineering", "compact"], "standard", OWNER);
    const isCompact = notation === "compact";
    const currencyDigits = measure.currency && (sharedData("currency-digits")[measure.currency] ?? 2);
    const precision = readPrecision(options, currencyDigits ?? 0, currencyDigits ?? (measure.style === "percent" ? 0 : 3), isCompact, OWNER);
    const compactDisplay = stringOption(options, "compactDisplay", ["short", "long"], "short", OWNER);
    const useGrouping = readGrouping(options.useGrouping, isCompact ? "min2" : "auto");
    const signDisplay = stringOption(options, "signDisplay", ["auto", "never", "always", "exceptZero", "negative"], "auto", OWNER);
    const display = { useGrouping, notation, ...(isCompact && { compactDisplay }), signDisplay };
    this.#locale = locale;
    this.#settings = { dataLocale, numberingSystem: keywords.nu ?? defaultNumberingSystem(dataLocale), measure, precision, display };
    this.#formatter = new Formatter({ ...this.#settings, isPosix: dataLocale === "en-US" && locale.endsWith("-va-posix") });
  }

  /** @type {(locales: unknown, options?: unknown) => string[]} */
  static supportedLocalesOf(locales, options = undefined) {
    return supportedLocalesOf(OWNER, locales, options, isAvailable);
  }

  resolvedOptions() {
    const { numberingSystem, measure, precision, display } = this.#settings;
    const { minimumIntegerDigits, fraction, significant } = precision;
    return { locale: this.#locale, numberingSystem, ...measure, minimumIntegerDigits, ...fraction, ...significant, ...display, ...resolvedRounding(precision) };
  }

  /** @param {unknown} value */
  #parts(value) {
    return this.#formatter.partsOf(this.#formatter.scale(toDecimal(value)));
  }

  /** @param {unknown} value */
  formatToParts(value) {
    return tidyParts(this.#parts(value));
  }

  get format() {
    return (this.#format ??= (value) => textOf(this.#parts(value)));
  }

  /** @type {(start: unknown, end: unknown) => import("./numbers/patterns.js").Part[]} */
  #rangeParts(start, end) {
    if (start === undefined || end === undefined) throw new TypeError(`Invalid ${start === undefined ? "start" : "end"} : undefined`);
    return require("./numbers/range.js").rangeParts(this.#formatter, this.#settings.dataLocale, rangeEnd(start, "start"), rangeEnd(end, "end"));
  }

  /** @type {(start: unknown, end: unknown) => string} */
  formatRange(start, end) {
    return textOf(this.#rangeParts(start, end));
  }

  /** @type {(start: unknown, end: unknown) => object[]} */
  formatRangeToParts(start, end) {
    return this.#rangeParts(start, end);
  }
}

tagClass(NumberFormat);

module.exports = { NumberFormat: callable(NumberFormat) };
