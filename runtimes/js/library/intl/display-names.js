// Intl.DisplayNames.
"use strict";

const { tagClass } = require("./classes.js");
const { localeData } = require("./data.js");
const { canonicalizeLocaleList, resolveLocale, supportedLocalesOf } = require("./locales.js");
const { KEYWORD_VALUE, checkMatcher, requireOptions, stringOption } = require("./options.js");
const { canonicalize, parseBaseName, parseTag } = require("./tags.js");

const OWNER = "Intl.DisplayNames";
/** The form of each type's codes. @type {Record<string, RegExp>} */
const CODES = {
  calendar: KEYWORD_VALUE,
  currency: /^[a-z]{3}$/i,
  dateTimeField: /^(?:era|year|quarter|month|weekOfYear|weekday|day|dayPeriod|hour|minute|second|timeZoneName)$/,
  language: /^(?:[a-z]{2,3}|[a-z]{5,8})(?:-[a-z]{4})?(?:-[a-z]{2}|-\d{3})?(?:-[a-z\d]{5,8}|-\d[a-z\d]{3})*$/i,
  region: /^(?:[a-z]{2}|\d{3})$/i,
  script: /^[a-z]{4}$/i,
};
/** CLDR's older names for calendars. @type {Record<string, string | undefined>} */
const CALENDARS = { gregory: "gregorian", ethioaa: "ethiopic-amete-alem" };

/** @type {(record: Record<string, string | undefined>, key: string) => string | undefined} */
const own = (record, key) => (Object.hasOwn(record, key) ? record[key] : undefined);

class DisplayNames {
  #resolved;
  #dataLocale;

  /**
   * @param {unknown} locales
   * @param {any} options
   */
  constructor(locales, options) {
    const requested = canonicalizeLocaleList(locales);
    options = requireOptions(options);
    checkMatcher(options, OWNER);
    const { locale, dataLocale } = resolveLocale(requested);
    const style = stringOption(options, "style", ["long", "short", "narrow"], "long", OWNER);
    const type = stringOption(options, "type", Object.keys(CODES), undefined, OWNER);
    if (type === undefined) throw new TypeError("invalid_argument");
    const fallback = stringOption(options, "fallback", ["code", "none"], "code", OWNER);
    const languageDisplay = stringOption(options, "languageDisplay", ["dialect", "standard"], "dialect", OWNER);
    this.#resolved = { locale, style, type, fallback, ...(type === "language" && { languageDisplay }) };
    this.#dataLocale = dataLocale;
  }

  /** @type {(locales: unknown, options?: unknown) => string[]} */
  static supportedLocalesOf(locales, options = undefined) {
    return supportedLocalesOf(OWNER, locales, options);
  }

  resolvedOptions() {
    return { ...this.#resolved };
  }

  /** @type {(kind: string, code: string) => string | undefined} */
  #lookUp(kind, code) {
    const names = localeData(`names-${kind}`, this.#dataLocale);
    return (this.#resolved.style === "long" ? undefined : own(names, `${code}-alt-short`)) ?? own(names, code);
  }

  /** @type {(name: string | undefined, code: string) => string | undefined} */
  #orCode(name, code) {
    return name ?? (this.#resolved.fallback === "code" ? code : undefined);
  }

  /** @param {string} tag */
  #language(tag) {
    const { language, script, region, variants } = parseBaseName(parseTag(canonicalize(tag)).baseName.replace(/^und\b/, "root"));
    const subtags = [script, region].filter(Boolean);
    const dialect = this.#resolved.languageDisplay === "dialect" && this.#lookUp("languages", [language, ...subtags].join("-")) ? subtags : [];
    const name = this.#orCode(this.#lookUp("languages", [language, ...dialect].join("-")), language);
    const variant = variants.join("_").toUpperCase();
    const details = Object.entries({ scripts: script, territories: region, variants: variant }).flatMap(([kind, code]) =>
      code && !dialect.includes(code) ? [this.#orCode(this.#lookUp(kind, code), code)] : [],
    );
    if (name === undefined || details.includes(undefined)) return undefined;
    if (details.length === 0) return name;
    const { pattern, separator } = localeData("names", this.#dataLocale);
    /** @type {(template: string, ...values: unknown[]) => string} */
    const fill = (template, ...values) => template.replace(/\{([01])\}/g, (_, index) => String(values[index]));
    const [open, close, innerOpen, innerClose] = pattern.includes("（") ? "（）［］" : "()[]";
    return fill(pattern, name, details.reduce((list, detail) => fill(separator, list, detail))?.replaceAll(open, innerOpen).replaceAll(close, innerClose));
  }

  /** @param {string} code */
  #currency(code) {
    const name = localeData("currency-names", this.#dataLocale)[code.toUpperCase()]?.name;
    return this.#orCode(name === code ? undefined : name, code);
  }

  /** @param {unknown} value */
  of(value) {
    const [{ type, style }, code] = [this.#resolved, `${value}`];
    if (!CODES[type].test(code)) throw new RangeError("invalid_argument");
    // Node heeds the case of the codes other than languages and currencies, and gives a currency's name in every style.
    if (type === "language") return this.#language(code);
    if (type === "currency") return this.#currency(code);
    if (type === "region") return this.#orCode(this.#lookUp("territories", code), code);
    if (type === "script") return this.#orCode(this.#lookUp("scripts", code), code);
    const { calendars, fields } = localeData("names", this.#dataLocale);
    const calendar = own(CALENDARS, code) ?? code;
    return type === "calendar" ? this.#orCode(own(calendars, calendar), calendar) : fields[style][code];
  }
}

tagClass(DisplayNames);

module.exports = { DisplayNames };
