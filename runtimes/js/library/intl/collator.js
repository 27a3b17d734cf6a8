// Intl.Collator, over the host's comparison.
"use strict";

const native = require("../internal/native.js");
const { callable, tagClass } = require("./classes.js");
const { canCollate, collationsOf, hostOrder, warningOfSearch } = require("./collations.js");
const { canonicalizeLocaleList, lookUp, resolveLocale, supportedLocalesOf } = require("./locales.js");
const { booleanOption, checkMatcher, coerceOptions, keywordOption, stringOption } = require("./options.js");
const { joinTag, parseTag } = require("./tags.js");

const OWNER = "Intl.Collator";
const CASE_ORDERS = ["upper", "lower", "false"];
/** @type {Record<string, number>} */
const STRENGTHS = { base: 1, accent: 2, case: 1, variant: 3 };

class Collator {
  #resolved;
  #compare;

  /**
   * @param {unknown} [locales]
   * @param {any} [options]
   */
  constructor(locales = undefined, options = undefined) {
    const requested = canonicalizeLocaleList(locales);
    options = coerceOptions(options, OWNER);
    const usage = stringOption(options, "usage", ["sort", "search"], "sort", OWNER);
    checkMatcher(options, OWNER);
    const collationOption = keywordOption(options, "collation");
    const numericOption = booleanOption(options, "numeric");
    const caseOption = stringOption(options, "caseFirst", CASE_ORDERS, undefined, OWNER);
    const relevant = {
      co: { isSupported: (/** @type {string} */ value, /** @type {string} */ locale) => collationsOf(locale).includes(value) },
      kn: { isSupported: (/** @type {string} */ value) => value === "" || value === "false" },
      kf: { isSupported: (/** @type {string} */ value) => CASE_ORDERS.includes(value) },
    };
    const { locale, dataLocale, keywords } = resolveLocale(requested, relevant, canCollate);
    const language = dataLocale.split("-")[0];
    // Node keeps the tag's keywords beside the options that override them. It adds this option to a tag that has lost none.
    const hasLostNone = Object.entries(parseTag(requested.find((tag) => lookUp(tag, canCollate)) ?? "").keywords).every(([key, value]) => keywords[key] === value);
    if (collationOption !== undefined && relevant.co.isSupported(collationOption, dataLocale)) keywords.co = collationOption;
    const collation = usage === "sort" ? keywords.co : "search";
    const numeric = numericOption ?? keywords.kn === "";
    const caseFirst = caseOption ?? keywords.kf ?? (!collation && (language === "da" || language === "mt") ? "upper" : "false");
    const sensitivity = stringOption(options, "sensitivity", Object.keys(STRENGTHS), "variant", OWNER);
    const ignorePunctuation = booleanOption(options, "ignorePunctuation") ?? (!collation && language === "th");
    const isDefault = !collation || usage === "search" || (language === "zh" && collation === (/Hant|TW|HK|MO/.test(dataLocale) ? "stroke" : "pinyin"));
    const tag = keywords.co && hasLostNone ? joinTag({ baseName: parseTag(locale).baseName, keywords }) : locale;
    this.#resolved = { locale: tag, usage, sensitivity, ignorePunctuation, collation: isDefault ? "default" : collation, numeric, caseFirst };

    const { baseName, co } = hostOrder(dataLocale, collation);
    const compare = native.group("intl").collator(joinTag({ baseName, keywords: { co, kn: numeric ? "" : undefined, kf: caseFirst } }), STRENGTHS[sensitivity], sensitivity === "case", ignorePunctuation);
    const checked = usage === "search" ? warningOfSearch(compare) : compare;
    this.#compare = (/** @type {unknown} */ one, /** @type {unknown} */ other) => checked(`${one}`, `${other}`);
  }

  /** @type {(locales: unknown, options?: unknown) => string[]} */
  static supportedLocalesOf(locales, options = undefined) {
    return supportedLocalesOf(OWNER, locales, options, canCollate);
  }

  resolvedOptions() {
    return { ...this.#resolved };
  }

  get compare() {
    return this.#compare;
  }
}

tagClass(Collator);

module.exports = { Collator: callable(Collator) };
