// The `toLocale…` methods and `localeCompare`, over Intl.
"use strict";

/** The languages that change case in their own way. */
const OWN_CASES = ["az", "el", "lt", "tr"];
const MOST_CACHED = 32;
/** The fields that each of Date's methods needs, and those that it adds. @type {Record<string, any>} */
const DATE_FIELDS = { toLocaleString: ["any", "all"], toLocaleDateString: ["date", "date"], toLocaleTimeString: ["time", "time"] };

/**
 * Returns a text that tells these arguments from all others, if they are simple enough.
 * @type {(locales: unknown, options: any) => string | undefined}
 */
function keyOf(locales, options) {
  if (Array.isArray(locales) && locales.length <= 1 && locales.every((locale) => typeof locale === "string")) locales = locales[0];
  if (locales !== undefined && typeof locales !== "string") return undefined;
  let key = locales === undefined ? "" : `${locales.length}:${locales}`;
  if (options === undefined) return key;
  if (options === null || Object.getPrototypeOf(options) !== Object.prototype) return undefined;
  for (const name of Object.getOwnPropertyNames(options)) {
    const value = options[name];
    if (typeof value === "string") key += `,${name}=${value.length}:${value}`;
    else if (typeof value === "number" || typeof value === "boolean") key += `,${name}=${value}`;
    else if (value !== undefined) return undefined;
  }
  return key;
}

/**
 * Keeps what `make` returns, since a sort or a table calls again and again with the same arguments.
 * @template Made
 * @param {(locales: unknown, options: unknown) => Made} make
 * @returns {typeof make}
 */
function remembering(make) {
  /** @type {Map<string, Made>} */
  const cache = new Map();
  return (locales, options) => {
    const key = locales === undefined && options === undefined ? "" : keyOf(locales, options);
    if (key === undefined) return make(locales, options);
    let made = cache.get(key);
    if (made) return made;
    if (cache.size >= MOST_CACHED) cache.clear();
    cache.set(key, (made = make(locales, options)));
    return made;
  };
}

const comparerFor = remembering((locales, options) => new (require("../intl/collator.js").Collator)(locales, options).compare);
const formatterFor = remembering((locales, options) => new (require("../intl/number-format.js").NumberFormat)(locales, options).format);
const languageOf = remembering((locales) => {
  const { canonicalizeLocaleList, defaultLocale } = require("../intl/tags.js");
  return (canonicalizeLocaleList(locales)[0] ?? defaultLocale()).split("-")[0];
});

/** @type {(text: string, locales: unknown, isUpper: boolean) => string} */
function changeCase(text, locales, isUpper) {
  // Node reads only the first of a list, so the others may be malformed.
  const language = languageOf(Array.isArray(locales) ? Object.values(locales).slice(0, 1) : locales, undefined);
  // Node heeds the default locale only when it lowers text beyond Latin-1.
  const isHeeded = OWN_CASES.includes(language) && (locales !== undefined || (!isUpper && /[\u0100-\uffff]/.test(text)));
  if (isHeeded) return require("../internal/native.js").group("intl").changeCase(language, text, isUpper);
  return isUpper ? text.toUpperCase() : text.toLowerCase();
}

/** @type {(method: string, date: Date, locales: unknown, options: unknown) => string} */
function formatDate(method, date, locales, options) {
  if (Number.isNaN(Date.prototype.getTime.call(date))) return "Invalid Date";
  const [required, defaults] = DATE_FIELDS[method];
  return require("../intl/date-time-format.js").formatDate(date, locales, options, required, defaults);
}

/**
 * @param {any} prototype the one that has the method
 * @param {string} method
 * @param {any} target
 * @param {any[]} values the method's arguments
 */
module.exports = function call(prototype, method, target, values) {
  if (target === undefined || target === null) throw new TypeError(`${prototype.constructor.name}.prototype.${method} called on null or undefined`);
  if (method === "localeCompare") return comparerFor(values[1], values[2])(target, values[0]);
  const { 0: locales, 1: options } = values;
  if (prototype === Number.prototype || prototype === BigInt.prototype) return formatterFor(locales, options)(prototype.valueOf.call(target));
  if (prototype === String.prototype) return changeCase(`${target}`, locales, method === "toLocaleUpperCase");
  // Fake clocks replace the global `Date`, so its prototype may no longer be this one.
  if (Object.hasOwn(prototype, "getTime")) return formatDate(method, target, locales, options);
  return Array.from({ length: target.length }, (_, index) => target[index]?.toLocaleString(locales, options)).join();
};
