// Intl.Locale.
"use strict";

const native = require("../internal/native.js");
const { tagClass } = require("./classes.js");
const { collationsOf } = require("./collations.js");
const { sharedData } = require("./data.js");
const { lookUp } = require("./locales.js");
const { defaultNumberingSystem } = require("./numbering-systems.js");
const { KEYWORD_VALUE, booleanOption, coerceOptions, stringOption } = require("./options.js");
const { canonicalize, joinTag, localeTags, maximize, parseBaseName, parseTag } = require("./tags.js");

const NO_TAG = "First argument to Intl.Locale constructor can't be empty or missing";
const MALFORMED = "Incorrect locale information provided";
const DAYS = ["mon", "tue", "wed", "thu", "fri", "sat", "sun"];

/** @type {(options: any, name: string, form: RegExp) => string | undefined} */
function subtagOption(options, name, form) {
  const value = stringOption(options, name, undefined, undefined, "locale");
  if (value !== undefined && !form.test(value)) throw new RangeError(MALFORMED);
  return value;
}

/** @type {(tag: string, options: any) => string} */
function applyOptions(tag, options) {
  const parts = parseTag(tag);
  const { language, script, region, variants } = parseBaseName(parts.baseName);
  const subtags = [
    subtagOption(options, "language", /^(?:[a-z]{2,3}|[a-z]{5,8})$/i) ?? language,
    subtagOption(options, "script", /^[a-z]{4}$/i) ?? script,
    subtagOption(options, "region", /^(?:[a-z]{2}|\d{3})$/i) ?? region,
  ];
  const keywords = {
    ca: subtagOption(options, "calendar", KEYWORD_VALUE),
    co: subtagOption(options, "collation", KEYWORD_VALUE),
    hc: stringOption(options, "hourCycle", ["h11", "h12", "h23", "h24"], undefined, "locale"),
    kf: stringOption(options, "caseFirst", ["upper", "lower", "false"], undefined, "locale"),
    kn: booleanOption(options, "numeric")?.toString(),
    nu: subtagOption(options, "numberingSystem", KEYWORD_VALUE),
  };
  for (const [key, value] of Object.entries(keywords)) parts.keywords[key] = value ?? parts.keywords[key];
  return canonicalize(joinTag({ ...parts, baseName: [...subtags, ...variants].filter(Boolean).join("-") }));
}

class Locale {
  #tag;
  #baseName;
  #subtags;
  #keywords;

  /**
   * @param {any} tag
   * @param {unknown} [options]
   */
  constructor(tag, options = undefined) {
    if (typeof tag !== "string" && Object(tag) !== tag) throw new TypeError(NO_TAG);
    const text = localeTags.get(tag) ?? `${tag}`;
    if (text === "") throw new RangeError(NO_TAG);
    const canonical = canonicalize(text, MALFORMED);
    this.#tag = options === undefined ? canonical : applyOptions(canonical, coerceOptions(options, "Intl.Locale"));
    ({ baseName: this.#baseName, keywords: this.#keywords } = parseTag(this.#tag));
    this.#subtags = parseBaseName(this.#baseName);
    localeTags.set(this, this.#tag);
  }

  toString() {
    return this.#tag;
  }

  maximize() {
    return new Locale(maximize(this.#tag));
  }

  minimize() {
    return new Locale(native.group("intl").transformLocale(maximize(this.#tag), "minimize") ?? this.#tag);
  }

  get language() {
    return this.#subtags.language === "und" ? undefined : this.#subtags.language;
  }

  get script() {
    return this.#subtags.script;
  }

  get region() {
    return this.#subtags.region;
  }

  get baseName() {
    return this.#baseName;
  }

  get calendar() {
    return this.#keywords.ca;
  }

  get caseFirst() {
    return this.#keywords.kf;
  }

  get collation() {
    return this.#keywords.co;
  }

  get hourCycle() {
    return this.#keywords.hc;
  }

  get numeric() {
    return this.#keywords.kn === "";
  }

  get numberingSystem() {
    return this.#keywords.nu;
  }

  /**
   * What the locale's region prefers, where the `rg` keyword may name another region.
   * @param {string} subject
   */
  #preference(subject) {
    const byRegion = sharedData("regions")[subject];
    const region = this.#keywords.rg?.slice(0, 2).toUpperCase() ?? this.#subtags.region ?? parseBaseName(maximize(this.#baseName)).region;
    return byRegion[`${this.#subtags.language}-${region}`] ?? byRegion[String(region)] ?? byRegion["001"];
  }

  get calendars() {
    return this.#keywords.ca ? [this.#keywords.ca] : [...this.#preference("calendars")];
  }

  get collations() {
    return this.#keywords.co ? [this.#keywords.co] : collationsOf(this.#baseName.replace(/^yue\b/, "zh"));
  }

  get hourCycles() {
    return [this.#keywords.hc ?? this.#preference("hourCycle")];
  }

  get numberingSystems() {
    return [this.#keywords.nu ?? defaultNumberingSystem(lookUp(this.#baseName) ?? "en")];
  }

  get textInfo() {
    return { direction: sharedData("regions").rightToLeft.includes(parseBaseName(maximize(this.#baseName)).script) ? "rtl" : "ltr" };
  }

  get timeZones() {
    return this.#subtags.region && [...(sharedData("zones-by-region")[this.#subtags.region] ?? [])];
  }

  get weekInfo() {
    return {
      firstDay: DAYS.indexOf(String(this.#keywords.fw)) + 1 || this.#preference("firstDay"),
      weekend: [...new Set([this.#preference("weekendStart"), this.#preference("weekendEnd")])].sort(),
      minimalDays: this.#preference("minimalDays"),
    };
  }
}

tagClass(Locale);

module.exports = { Locale };
