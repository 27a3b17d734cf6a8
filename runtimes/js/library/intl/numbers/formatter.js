// Lays out a number as ICU does: its digits, inside an exponent, inside its sign and symbols, inside the name of its unit.
"use strict";

const { localeData } = require("../data.js");
const { digitWriter, symbolsOf } = require("../numbering-systems.js");
const { fractionOf, integerOf, shift } = require("./decimal.js");
const { affixesAround, affixesOf, parsePattern } = require("./patterns.js");
const { applyPrecision } = require("./precision.js");

/**
 * @typedef {import("./decimal.js").Decimal} Decimal
 * @typedef {import("./patterns.js").Part} Part
 * @typedef {import("./patterns.js").Affixes & { hidesNumber?: boolean }} Affixes
 * @typedef {{ value: Decimal, decimal: Decimal, fractionDigits: number, exponent: number }} Scaled a value, its rounded form, and the power of ten that the notation adds to that
 * @typedef {object} Settings
 * @property {string} dataLocale
 * @property {boolean} [isPosix] for en-US-u-va-posix, which CLDR's packages lack
 * @property {string} numberingSystem
 * @property {{ style: string, currency?: string, currencyDisplay?: string, currencySign?: string, unit?: string, unitDisplay?: string }} measure
 * @property {import("./precision.js").Precision} precision
 * @property {{ useGrouping: string | false, notation: string, compactDisplay?: string, signDisplay: string }} display
 */

/** @type {Affixes} */
const NO_AFFIXES = { prefix: [], suffix: [] };
const CURRENCY_SPACE = { type: "literal", value: "\u00a0" };

/** A currency is set apart from the digits unless it meets them with a symbol or a space. */
const needsSpace = (/** @type {string} */ character) => character !== "$" && character !== "€" && !/[\p{S}\p{Z}]/u.test(character);

class Formatter {
  #settings;
  /** @type {Record<string, string>} */
  #symbols;
  #subpatterns;
  #writeDigits;
  /** The sizes of the last group and of those before it, and the fewest digits that are grouped. */
  #grouping;
  /** @type {Record<number, Record<string, string> | undefined> | undefined} */
  #compactPatterns;
  #largestMagnitude = 0;
  /** @type {((category: string) => string) | undefined} */
  #namePatterns;
  /** @type {((scaled: Scaled) => string) | undefined} */
  #selectPlural;
  /** @type {Map<string, Affixes>} */
  #affixes = new Map();
  /** @type {string} */
  rangePattern;

  /** @param {Settings} settings */
  constructor(settings) {
    const { dataLocale, numberingSystem, measure, display } = (this.#settings = settings);
    const bySystem = (/** @type {string} */ section) => ({ ...localeData(section, dataLocale).latn, ...localeData(section, dataLocale)[numberingSystem] });
    const patterns = bySystem("number-patterns");
    const isCompact = display.notation === "compact";
    const unit = measure.style === "percent" ? "percent" : measure.unit;
    const hasSymbol = measure.currency !== undefined && measure.currencyDisplay !== "name";
    // Node drops the divisor of a unit such as percent-per-day.
    const hasPercentSign = unit?.startsWith("percent") && measure.unitDisplay !== "long" && !isCompact;
    let pattern = patterns[hasPercentSign ? "percent" : hasSymbol ? String(measure.currencySign) : "decimal"];
    this.#symbols = symbolsOf(dataLocale, numberingSystem);
    if (settings.isPosix) [pattern, this.#symbols.infinity] = [pattern.includes("¤") ? "¤\u00a00" : pattern.replace("#,##", ""), "INF"];
    if (measure.currency) pattern = this.#useCurrency(measure.currency) ?? pattern;
    if (measure.currency && !hasSymbol) this.#namePatterns = require("./units.js").currencyPatterns(dataLocale, measure.currency);
    if (unit && !hasPercentSign) this.#namePatterns = require("./units.js").unitPatterns(dataLocale, unit, measure.unitDisplay ?? "short");
    if (isCompact) this.#compactPatterns = bySystem("compact-patterns")[hasSymbol ? "currency" : String(display.compactDisplay)];
    this.#largestMagnitude = Number(Object.keys(this.#compactPatterns ?? {}).at(-1));
    this.#subpatterns = parsePattern(pattern);
    this.#writeDigits = digitWriter(numberingSystem);
    this.rangePattern = patterns.range;

    const [, ...groups] = this.#subpatterns[0].body.split(".")[0].split(",");
    const last = groups.at(-1)?.length ?? (display.useGrouping === "always" ? 3 : Infinity);
    const minimum = display.useGrouping === "always" ? 1 : Math.max(patterns.minimumGrouping, display.useGrouping === "min2" ? 2 : 1);
    this.#grouping = { last, earlier: groups.at(-2)?.length ?? last, fewest: display.useGrouping ? last + minimum : Infinity };
  }

  /**
   * Takes up the currency's symbols, and returns its pattern if it has its own.
   * @param {string} code
   */
  #useCurrency(code) {
    const { dataLocale } = this.#settings;
    const { currencies, lenders } = localeData("currency-symbols", dataLocale);
    const { symbol = code, narrow = symbol, format } = currencies[code] ?? {};
    const { pattern, decimal, group } = format ?? currencies[lenders[dataLocale.slice(-2)]]?.format ?? {};
    const [symbols, { currencyDisplay }] = [this.#symbols, this.#settings.measure];
    this.#symbols = {
      ...symbols,
      currency: currencyDisplay === "code" ? code : currencyDisplay === "narrowSymbol" ? narrow : symbol,
      decimal: decimal ?? symbols.currencyDecimal ?? symbols.decimal,
      group: group ?? symbols.currencyGroup ?? symbols.group,
    };
    return pattern;
  }

  /** @param {number} magnitude */
  #compactForms(magnitude) {
    return this.#compactPatterns?.[Math.min(magnitude, this.#largestMagnitude)];
  }

  /** @param {number} magnitude the power of ten of a number's first digit */
  #exponentFor(magnitude) {
    const { notation } = this.#settings.display;
    if (notation === "scientific") return magnitude;
    if (notation === "engineering") return Math.floor(magnitude / 3) * 3;
    const pattern = this.#compactForms(magnitude)?.other ?? "0";
    return pattern === "0" ? 0 : Math.min(magnitude, this.#largestMagnitude) + 1 - (/0+/.exec(pattern)?.[0].length ?? 0);
  }

  /** @type {(value: Decimal) => Scaled} */
  scale(value) {
    if (value.special) return { value, decimal: value, fractionDigits: 0, exponent: 0 };
    const { measure, precision, display } = this.#settings;
    if (measure.style === "percent") value = shift(value, 2);
    let exponent = display.notation === "standard" ? 0 : this.#exponentFor(value.point - 1);
    let { decimal, fractionDigits } = applyPrecision(shift(value, -exponent), precision);
    // Rounding may carry into the next power, as from 999.9K to 1M.
    if (display.notation !== "standard" && decimal.digits !== "" && decimal.point + exponent !== value.point) {
      const next = this.#exponentFor(value.point);
      if (next !== exponent) ({ decimal, fractionDigits } = applyPrecision(shift(decimal, exponent - next), precision));
      exponent = next;
    }
    return { value, decimal, fractionDigits, exponent };
  }

  /** @param {Scaled} scaled */
  pluralOf(scaled) {
    if (!this.#selectPlural) {
      const { pluralRules, selectPlural } = require("./plurals.js");
      const rules = pluralRules(this.#settings.dataLocale, "cardinal");
      this.#selectPlural = ({ decimal, fractionDigits, exponent }) => selectPlural(rules, decimal, fractionDigits, exponent);
    }
    return this.#selectPlural(scaled);
  }

  /**
   * ICU chooses the form of a unit before it makes a number compact.
   * @param {Scaled} scaled
   */
  #pluralOfName(scaled) {
    if (!this.#compactPatterns || scaled.value.special) return this.pluralOf(scaled);
    return this.pluralOf({ ...scaled, ...applyPrecision(scaled.value, this.#settings.precision), exponent: 0 });
  }

  /** @type {(scaled: Scaled) => Part[]} */
  #digitsOf({ decimal, fractionDigits }) {
    const symbols = this.#symbols;
    const write = this.#writeDigits;
    const { last, earlier, fewest } = this.#grouping;
    if (decimal.special) return [{ type: decimal.special, value: symbols[decimal.special] }];
    const integer = integerOf(decimal).padStart(this.#settings.precision.minimumIntegerDigits, "0");
    const parts = [];
    let start = 0;
    if (integer.length >= fewest) {
      for (let end = (integer.length - last) % earlier || earlier; end <= integer.length - last; start = end, end += earlier) {
        parts.push({ type: "integer", value: write(integer.slice(start, end)) }, { type: "group", value: symbols.group });
      }
    }
    parts.push({ type: "integer", value: write(integer.slice(start)) });
    const fraction = fractionOf(decimal, fractionDigits);
    if (fraction) parts.push({ type: "decimal", value: symbols.decimal }, { type: "fraction", value: write(fraction) });
    return parts;
  }

  /**
   * The digits, and the exponent if there is one.
   * @type {(scaled: Scaled) => Part[]}
   */
  numberOf(scaled) {
    const { decimal, exponent } = scaled;
    if (this.#settings.display.notation === "standard" || this.#compactPatterns || decimal.special) return this.#digitsOf(scaled);
    return [
      ...this.#digitsOf(scaled),
      { type: "exponentSeparator", value: this.#symbols.exponential },
      ...(exponent < 0 ? [{ type: "exponentMinusSign", value: this.#symbols.minusSign }] : []),
      { type: "exponentInteger", value: this.#writeDigits(`${Math.abs(exponent)}`) },
    ];
  }

  /** @param {Decimal} decimal */
  #signOf({ isNegative, digits, special }) {
    const { signDisplay } = this.#settings.display;
    const isZero = digits === "" && special !== "infinity";
    if (signDisplay === "never" || (isZero && (signDisplay === "exceptZero" || signDisplay === "negative"))) return "";
    return isNegative ? "minusSign" : signDisplay === "always" || signDisplay === "exceptZero" ? "plusSign" : "";
  }

  /** @param {Scaled} scaled */
  #compactPattern(scaled) {
    const { decimal, exponent } = scaled;
    const forms = decimal.digits === "" ? undefined : this.#compactForms(decimal.point - 1 + exponent);
    if (!forms) return "";
    const isOne = decimal.digits === "1" && decimal.point === 1 && !decimal.isNegative;
    const pattern = (isOne && forms[1]) || (forms[this.pluralOf({ ...scaled, exponent: 0 })] ?? forms.other);
    return pattern === "0" ? "" : pattern;
  }

  /**
   * The sign, and the symbol of a currency, a percentage or a compact number.
   * @type {(scaled: Scaled, isApproximate?: boolean) => Affixes}
   */
  symbolsOf(scaled, isApproximate = false) {
    const sign = this.#signOf(scaled.decimal);
    const compact = this.#compactPatterns ? this.#compactPattern(scaled) : "";
    const key = isApproximate ? `~${sign}${compact}` : sign + compact;
    let affixes = this.#affixes.get(key);
    if (affixes) return affixes;
    const subpatterns = compact ? parsePattern(compact, "compact") : this.#subpatterns;
    const signs = [isApproximate ? "approximatelySign" : "", sign].filter(Boolean);
    affixes = { ...affixesOf(subpatterns, signs, this.#symbols), hidesNumber: subpatterns[0].body === "" };
    if (this.#settings.measure.unit) for (const part of [...affixes.prefix, ...affixes.suffix]) if (part.type === "percentSign") part.type = "unit";
    this.#affixes.set(key, affixes);
    return affixes;
  }

  /** @type {(category: () => string) => Affixes} */
  nameOf(category) {
    return this.#namePatterns ? affixesAround(this.#namePatterns(category()), this.#settings.measure.currency ? "currency" : "unit") : NO_AFFIXES;
  }

  /** @type {(scaled: Scaled, isApproximate?: boolean) => Part[]} */
  partsOf(scaled, isApproximate = false) {
    const parts = surroundWithSymbols(this.numberOf(scaled), this.symbolsOf(scaled, isApproximate));
    return this.#namePatterns ? surround(parts, this.nameOf(() => this.#pluralOfName(scaled))) : parts;
  }
}

/** @type {(parts: Part[], affixes: Affixes) => Part[]} */
const surround = (parts, { prefix, suffix, hidesNumber }) => prefix.concat(hidesNumber ? [] : parts, suffix);

/** @type {(parts: Part[], affixes: Affixes) => Part[]} */
function surroundWithSymbols(parts, affixes) {
  if (affixes.prefix.length + affixes.suffix.length === 0) return parts;
  const before = affixes.prefix.at(-1);
  const after = affixes.suffix[0];
  if (before?.type === "currency" && needsSpace(before.value.slice(-1)) && isDigits(parts[0])) parts = [CURRENCY_SPACE, ...parts];
  if (after?.type === "currency" && needsSpace(after.value[0]) && isDigits(parts[parts.length - 1])) parts = [...parts, CURRENCY_SPACE];
  return surround(parts, affixes);
}

/** The digits of hanidec are letters to Unicode. */
const isDigits = (/** @type {Part} */ { type, value }) => /nteger|fraction/.test(type) && (value < "\u3007" || /\p{Nd}/u.test(value));

module.exports = { Formatter, surround, surroundWithSymbols };
