// Reads a formatter's locales and options, in the order and with the errors of ECMA-402's CreateDateTimeFormat.
"use strict";

const { localeData } = require("../data.js");
const { canonicalizeLocaleList, resolveLocale } = require("../locales.js");
const { defaultNumberingSystem, isNumberingSystem } = require("../numbering-systems.js");
const { booleanOption, checkMatcher, coerceOptions, keywordOption, numberInRange, stringOption } = require("../options.js");
const { CALENDARS } = require("./calendars.js");
const { STYLES, dateLocale } = require("./locale.js");
const { localZone, namedZone } = require("./zones.js");

/**
 * @typedef {object} Settings
 * @property {string} tag
 * @property {import("./locale.js").Locale} locale
 * @property {import("./zones.js").Zone} zone
 * @property {import("./locale.js").Layout} layout
 * @property {string | undefined} hourLetter of the cycle, if the options call for an hour
 * @property {string | undefined} dateStyle
 * @property {string | undefined} timeStyle
 */

/** @type {Record<string, string>} */
const HOUR_LETTERS = { h11: "K", h12: "h", h23: "H", h24: "k" };
const HOUR_CYCLES = Object.keys(HOUR_LETTERS);
const CALENDAR_ALIASES = new Map([["islamicc", "islamic-civil"], ["ethiopic-amete-alem", "ethioaa"]]);

/**
 * The options that each give a field, with the field for each value. `j` stands for the letter of the hour cycle. V8 reports the
 * first value whose field, or else whose other spelling, occurs anywhere in the pattern.
 * @type {{ name: string, fields: Record<string, string>, otherLetters?: string }[]}
 */
const COMPONENTS = [
  { name: "weekday", fields: { narrow: "EEEEE", long: "EEEE", short: "EEE" }, otherLetters: "c" },
  { name: "era", fields: { narrow: "GGGGG", long: "GGGG", short: "GGG" } },
  { name: "year", fields: { "2-digit": "yy", numeric: "y" } },
  { name: "month", fields: { narrow: "MMMMM", long: "MMMM", short: "MMM", "2-digit": "MM", numeric: "M" }, otherLetters: "L" },
  { name: "day", fields: { "2-digit": "dd", numeric: "d" } },
  { name: "dayPeriod", fields: { narrow: "BBBBB", long: "BBBB", short: "B" }, otherLetters: "b" },
  { name: "hour", fields: { "2-digit": "jj", numeric: "j" }, otherLetters: "HhkK" },
  { name: "minute", fields: { "2-digit": "mm", numeric: "m" } },
  { name: "second", fields: { "2-digit": "ss", numeric: "s" } },
  { name: "timeZoneName", fields: { long: "zzzz", short: "z", longOffset: "OOOO", shortOffset: "O", longGeneric: "vvvv", shortGeneric: "v" } },
];
const ALLOWED = COMPONENTS.map(({ fields }) => Object.keys(fields));
const MATCHERS = ["basic", "best fit"];
/** The fields that make the default ones unnecessary, for each kind of format. @type {Record<string, RegExp>} */
const REQUIRED = { date: /[EyMd]/, time: /[BjmsS]/, any: /[EyMdBjmsS]/ };
/** @type {Record<string, string>} */
const DEFAULTS = { date: "yMd", time: "jms", all: "yMdjms" };

const isCalendar = (/** @type {string} */ name) => Object.hasOwn(CALENDARS, name);
const isHourCycle = (/** @type {string} */ name) => HOUR_CYCLES.includes(name);

/** @type {(options: any, owner: string) => string} */
function readSkeleton(options, owner) {
  let skeleton = "";
  for (let index = 0; index < COMPONENTS.length; index++) {
    const { name, fields } = COMPONENTS[index];
    if (name === "timeZoneName") skeleton += "S".repeat(numberInRange(options.fractionalSecondDigits, "fractionalSecondDigits", 1, 3, 0));
    const value = stringOption(options, name, ALLOWED[index], undefined, owner);
    if (value) skeleton += fields[value];
  }
  return skeleton;
}

/** @type {(locale: import("./locale.js").Locale, hour12: boolean) => string} */
function hourLetterFor({ hourLetter, tag }, hour12) {
  if ("hK".includes(hourLetter) === hour12) return hourLetter;
  return hour12 ? (tag.endsWith("-JP") ? "K" : "h") : "H";
}

/** @type {(locales: unknown, given: unknown, required: string, defaults: string, owner: string) => Settings} */
function readSettings(locales, given, required, defaults, owner) {
  const requested = canonicalizeLocaleList(locales);
  const options = coerceOptions(given, owner);
  checkMatcher(options, owner);
  const calendar = keywordOption(options, "calendar")?.toLowerCase();
  const numberingSystem = keywordOption(options, "numberingSystem");
  const hour12 = booleanOption(options, "hour12");
  const hourCycle = stringOption(options, "hourCycle", HOUR_CYCLES, undefined, owner);
  const { locale: resolved, dataLocale, keywords } = resolveLocale(requested, {
    ca: { option: calendar && (CALENDAR_ALIASES.get(calendar) ?? calendar), isSupported: isCalendar },
    hc: { isSupported: isHourCycle },
    nu: { option: numberingSystem, isSupported: isNumberingSystem },
  });
  const locale = dateLocale(dataLocale, keywords.ca ?? localeData("date-customs", dataLocale).calendar, keywords.nu ?? defaultNumberingSystem(dataLocale), keywords.hc && HOUR_LETTERS[keywords.hc]);
  const letter = hour12 === undefined ? (hourCycle ? HOUR_LETTERS[hourCycle] : locale.hourLetter) : hourLetterFor(locale, hour12);
  const { timeZone } = options;
  const zone = timeZone === undefined ? localZone() : namedZone(`${timeZone}`);
  const skeleton = readSkeleton(options, owner);
  stringOption(options, "formatMatcher", MATCHERS, undefined, owner);
  const dateStyle = stringOption(options, "dateStyle", STYLES, undefined, owner);
  const timeStyle = stringOption(options, "timeStyle", STYLES, undefined, owner);

  const hourLetter = timeStyle || skeleton.includes("j") ? letter : undefined;
  let layout;
  if (dateStyle || timeStyle) {
    const conflict = skeleton ? "option" : required === "date" && timeStyle ? "timeStyle" : required === "time" && dateStyle ? "dateStyle" : "";
    if (conflict) throw new TypeError(`Invalid option : ${conflict}`);
    layout = locale.styleLayout(dateStyle, timeStyle, letter);
  } else {
    layout = locale.skeletonLayout((REQUIRED[required].test(skeleton) ? skeleton : skeleton + DEFAULTS[defaults]).replaceAll("j", letter), hourLetter);
  }
  const overridesTag = keywords.hc && (hour12 !== undefined || hourCycle) && hourLetter !== locale.hourLetter;
  const tag = overridesTag ? resolved.replace(/-hc-h\d\d/, "").replace(/-u$/, "") : resolved;
  return { tag, locale, zone, layout, hourLetter, dateStyle, timeStyle };
}

/** The options that a pattern's fields stand for. @param {string} pattern */
function componentsOf(pattern) {
  /** @type {Record<string, unknown>} */
  const options = {};
  for (const { name, fields, otherLetters = "" } of COMPONENTS) {
    if (name === "timeZoneName" && pattern.includes("S")) options.fractionalSecondDigits = Math.min(pattern.split("S").length - 1, 3);
    for (const letter of name === "hour" ? otherLetters : ["", ...otherLetters]) {
      const value = Object.keys(fields).find((key) => pattern.includes(letter ? letter.repeat(fields[key].length) : fields[key]));
      if (value) options[name] ??= value;
    }
  }
  return options;
}

/** What `resolvedOptions` returns. @param {Settings} settings */
function describeSettings({ tag, locale, zone, layout, hourLetter, dateStyle, timeStyle }) {
  /** @type {Record<string, unknown>} */
  const options = { locale: tag, calendar: locale.calendar, numberingSystem: locale.numberingSystem, timeZone: zone.name };
  if (hourLetter) Object.assign(options, { hourCycle: HOUR_CYCLES.find((cycle) => HOUR_LETTERS[cycle] === hourLetter), hour12: "hK".includes(hourLetter) });
  if (dateStyle || timeStyle) return Object.assign(options, dateStyle && { dateStyle }, timeStyle && { timeStyle });
  return Object.assign(options, (layout.components ??= componentsOf(layout.pattern)));
}

module.exports = { describeSettings, readSettings };
