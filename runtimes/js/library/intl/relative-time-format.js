// Intl.RelativeTimeFormat.
"use strict";

const { tagClass } = require("./classes.js");
const { localeData } = require("./data.js");
const { canonicalizeLocaleList, resolveLocale, supportedLocalesOf } = require("./locales.js");
const { defaultNumberingSystem, isNumberingSystem } = require("./numbering-systems.js");
const { toDecimal } = require("./numbers/decimal.js");
const { Formatter, surround } = require("./numbers/formatter.js");
const { affixesAround, textOf } = require("./numbers/patterns.js");
const { readPrecision } = require("./numbers/precision.js");
const { checkMatcher, coerceOptions, keywordOption, stringOption } = require("./options.js");

const OWNER = "Intl.RelativeTimeFormat";
const NUMBERS = { measure: { style: "decimal" }, display: { useGrouping: "auto", notation: "standard", signDisplay: "never" } };

class RelativeTimeFormat {
  #resolved;
  #units;
  #formatter;

  /**
   * @param {unknown} [locales]
   * @param {any} [options]
   */
  constructor(locales = undefined, options = undefined) {
    const requested = canonicalizeLocaleList(locales);
    options = coerceOptions(options, OWNER);
    checkMatcher(options, OWNER);
    const { locale, dataLocale, keywords } = resolveLocale(requested, { nu: { option: keywordOption(options, "numberingSystem"), isSupported: isNumberingSystem } });
    const style = stringOption(options, "style", ["long", "short", "narrow"], "long", OWNER);
    const numeric = stringOption(options, "numeric", ["always", "auto"], "always", OWNER);
    const numberingSystem = keywords.nu ?? defaultNumberingSystem(dataLocale);
    this.#resolved = { locale, style, numeric, numberingSystem };
    this.#units = localeData("relative-times", dataLocale)[style];
    const isPosix = dataLocale === "en-US" && locale.endsWith("-va-posix");
    const precision = readPrecision({ roundingMode: "halfEven" }, 0, isPosix ? 6 : 3, false, OWNER);
    this.#formatter = new Formatter({ dataLocale, numberingSystem, isPosix, precision, ...NUMBERS });
  }

  /** @type {(locales: unknown, options?: unknown) => string[]} */
  static supportedLocalesOf(locales, options = undefined) {
    return supportedLocalesOf(OWNER, locales, options);
  }

  resolvedOptions() {
    return { ...this.#resolved };
  }

  /** @type {(value: number, unitName: string, method: string) => import("./numbers/patterns.js").Part[]} */
  #parts(value, unitName, method) {
    const [number, name] = [+value, `${unitName}`];
    if (!Number.isFinite(number)) throw new RangeError(`Value need to be finite number for ${OWNER}.prototype.${method}()`);
    const unit = name.endsWith("s") ? name.slice(0, -1) : name;
    if (!Object.hasOwn(this.#units, unit)) throw new RangeError(`Invalid unit argument for ${OWNER}.prototype.${method}() '${name}'`);
    // As in ICU, a number within a two-hundredth of a word's gets that word.
    const offset = Math.round(Math.abs(number) * 100) / 100;
    const word = this.#resolved.numeric === "auto" && offset <= 2 && this.#units[unit][Math.sign(number) * offset];
    if (word) return [{ type: "literal", value: word }];
    const scaled = this.#formatter.scale(toDecimal(number));
    const forms = this.#units[unit][scaled.decimal.isNegative ? "past" : "future"];
    const digits = this.#formatter.numberOf(scaled).map((part) => ({ ...part, unit }));
    return surround(digits, affixesAround(forms[this.#formatter.pluralOf(scaled)] ?? forms.other, "literal"));
  }

  /** @type {(value: number, unit: string) => string} */
  format(value, unit) {
    return textOf(this.#parts(value, unit, "format"));
  }

  /** @type {(value: number, unit: string) => object[]} */
  formatToParts(value, unit) {
    return this.#parts(value, unit, "formatToParts");
  }
}

tagClass(RelativeTimeFormat);

module.exports = { RelativeTimeFormat };
