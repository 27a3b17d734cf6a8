// The `toLocale…` methods. There is no Intl, so they give Node's answer where that needs no locale data, and otherwise throw.
"use strict";

const { outOfRange, unsupported } = require("../internal/errors.js");

const AMERICAN = /^(?:en|en-US|default|fullwide|und)$/i;
/** The locales that write numbers as en-US does. */
const LIKE_AMERICAN = /^(?:default|fullwide|und|en(?:-(?:AU|CA|GB|HK|IE|KE|NG|NZ|PH|SG|US))?|es-(?:419|MX|US)|(?:cy|fil|ga|ja|ko|th|zh)(?:-[a-z]{4})?(?:-[a-z]{2})?)$/i;
/** These others have a decimal point too, but group digits in their own way. */
const WITH_POINT = /^(?:de-CH|en-IN|he|hi|ta)\b/i;
const WITH_OWN_DIGITS = /^(?:ar-(?!AE|DZ|EH|LY|MA|TN)\w+|as|bn|ckb|dz|fa|ks|mni|mr|my|ne|ps|sa|sat|sd|ur-IN)\b|-nu-(?!latn)/i;
const WITH_OWN_MINUS = /^(?:ar|et|eu|fi|fo|he|hr|lt|nb|nn|no|sl|sv|ur)\b/i;
const GROUPING_FROM_FIVE_DIGITS = /^(?:(?:be|bg|et|hu|hy|it|ka|lv|pl|pt-PT|sl|sq)\b|es(?:-ES)?$)/i;
/** The options that are heeded only at these values. @type {Record<string, unknown>} */
const DEFAULTS = { style: "decimal", notation: "standard", signDisplay: "auto", numberingSystem: "latn", calendar: "gregory", hour12: true, hourCycle: "h12" };
/** The options that spell out what a method gives anyway, if all of them are there. */
const FIELDS = ["year", "month", "day", "hour", "minute", "second"];
/** The text whose case each language changes in its own way, apart from the Turkic ones. @type {Record<string, RegExp | undefined>} */
const OWN_CASES = { "el Upper": /[\u0370-\u03ff\u1f00-\u1fff]\p{M}/u, "hy Upper": /և/, "lt Upper": /[ij]\p{M}*\u0307/u, "lt Lower": /[IJ]\p{M}*[\u0300-\u0314]/u };

/** @type {(method: string, what: string) => Error} */
const needsIntl = (method, what) => unsupported(`${method} with ${what}`, "there is no Intl; use a package that has its own locale data");

/**
 * @param {string} method
 * @param {any} options
 * @param {string[]} known the options that the method heeds
 */
function check(method, options, known) {
  const unknown = Object.keys(options ?? {}).find((name) => options[name] !== undefined && options[name] !== DEFAULTS[name] && name !== "localeMatcher" && !known.includes(name));
  if (unknown) throw needsIntl(method, `the option ${unknown}`);
}

/**
 * Divides a magnitude, and rounds the result.
 * @param {bigint} units
 * @param {bigint} scale
 * @param {boolean} isNegative
 */
function divide(units, scale, isNegative, mode = "halfExpand") {
  const [quotient, twiceRest] = [units / scale, (units % scale) * 2n];
  const [, half, direction] = /^(half)?(\w*)/.exec(mode) ?? [];
  const isAway = Reflect.get({ ceil: !isNegative, floor: isNegative, expand: true, trunc: false, even: quotient % 2n === 1n }, direction.toLowerCase());
  if (typeof isAway !== "boolean") throw outOfRange(`The roundingMode ${mode} is not known`);
  return quotient + BigInt(half && twiceRest !== scale ? twiceRest > scale : twiceRest > 0n && isAway);
}

/** @type {(value: number | bigint, locale: string, options: any) => string} */
function number(value, locale, options) {
  check("toLocaleString", options, ["minimumFractionDigits", "maximumFractionDigits", "minimumIntegerDigits", "roundingMode", "useGrouping"]);
  const least = Math.trunc(options?.minimumFractionDigits ?? 0);
  const most = Math.trunc(options?.maximumFractionDigits ?? Math.max(least, 3));
  if (!(least >= 0 && least <= most && most <= 100)) throw outOfRange("The number of fraction digits is out of range");
  const sign = value < 0 || Object.is(value, -0) ? "-" : "";
  if (typeof value === "number" && !Number.isFinite(value)) return Number.isNaN(value) ? "NaN" : `${sign}∞`;

  // Intl rounds the shortest decimal form, so 1.005 becomes 1.01, where `toFixed` gives 1.00.
  const [, whole, fraction = "", exponent = 0] = /(\d+)(?:\.(\d+))?(?:e(.+))?/.exec(String(value)) ?? [];
  const shift = Number(exponent) - fraction.length + most;
  const [units, scale] = [BigInt(whole + fraction), 10n ** BigInt(Math.abs(shift))];
  const rounded = shift < 0 ? divide(units, scale, sign !== "", options?.roundingMode) : units * scale;
  const digits = String(rounded).padStart(most + Math.max(options?.minimumIntegerDigits ?? 1, 1), "0");
  const [integer, decimals] = [digits.slice(0, digits.length - most), digits.slice(digits.length - most).replace(/0+$/, "").padEnd(least, "0")];
  const { useGrouping = "auto" } = options ?? {};
  const isGrouped = useGrouping && integer.length > (useGrouping === "min2" || (useGrouping === "auto" && GROUPING_FROM_FIVE_DIGITS.test(locale)) ? 4 : 3);
  if (!LIKE_AMERICAN.test(locale) && (isGrouped || (decimals && !WITH_POINT.test(locale)) || (sign && WITH_OWN_MINUS.test(locale)) || WITH_OWN_DIGITS.test(locale))) {
    throw needsIntl("toLocaleString", `the locale ${locale}`);
  }
  return sign + (isGrouped ? integer.replace(/\B(?=(?:\d{3})+$)/g, ",") : integer) + (decimals && `.${decimals}`);
}

/** @type {(method: string, value: Date, locale: string, options: any) => string} */
function date(method, value, locale, options) {
  if (Number.isNaN(value.getTime())) return "Invalid Date";
  if (!AMERICAN.test(locale)) throw needsIntl(method, `the locale ${locale}`);
  const fields = FIELDS.slice(method === "toLocaleTimeString" ? 3 : 0, method === "toLocaleDateString" ? 3 : 6);
  const hasAll = fields.every((name) => options?.[name] === "numeric" || (options?.[name] === "2-digit" && (name === "minute" || name === "second")));
  const isUtc = /^(?:Etc\/)?(?:UTC|GMT)$/i.test(options?.timeZone);
  const hasZone = isUtc || (options?.timeZone && options.timeZone === process.env.TZ);
  check(method, options, [...(hasAll ? fields : []), ...(hasZone ? ["timeZone"] : []), ...(method === "toLocaleDateString" ? ["hour12", "hourCycle"] : [])]);
  /** @type {number[]} */
  const [year, month, monthDay, hours, ...rest] = ["FullYear", "Month", "Date", "Hours", "Minutes", "Seconds"].map((part) => Reflect.get(value, `get${isUtc ? "UTC" : ""}${part}`).call(value));
  const day = `${month + 1}/${monthDay}/${year > 0 ? year : 1 - year}`;
  const time = `${hours % 12 || 12}:${rest.map((part) => String(part).padStart(2, "0")).join(":")} ${hours < 12 ? "AM" : "PM"}`;
  return method === "toLocaleString" ? `${day}, ${time}` : method === "toLocaleDateString" ? day : time;
}

/** @type {(method: string, text: string, locale: string) => string} */
function changeCase(method, text, locale) {
  const [language, isLower] = [locale.split("-")[0].toLowerCase(), method === "toLocaleLowerCase"];
  if (OWN_CASES[`${language} ${isLower ? "Lower" : "Upper"}`]?.test(text.normalize("NFD"))) throw needsIntl(method, `the locale ${locale}`);
  if (language === "tr" || language === "az") text = isLower ? text.replace(/İ|I\u0307/g, "i").replaceAll("I", "ı") : text.replaceAll("i", "İ");
  return isLower ? text.toLowerCase() : text.toUpperCase();
}

/** @type {typeof import("./collation.js")} */
let localeCompare;

/**
 * @param {string} method
 * @param {any} target
 * @param {any[]} values the method's arguments
 */
module.exports = function call(method, target, values) {
  const [locales, options] = values;
  if (target === undefined || target === null) throw new TypeError(`${method} was called on ${target}`);
  if (method === "localeCompare") return (localeCompare ??= require("./collation.js"))(String(target), String(values[0]), values[1], values[2]);
  const locale = String([locales].flat()[0] ?? "en");
  if (method.endsWith("Case")) return changeCase(method, String(target), locale);
  if (target instanceof Date) return date(method, target, locale, options);
  if (target.length === undefined) return number(target.valueOf(), locale, options);
  return Array.from(target, (/** @type {any} */ item) => item?.toLocaleString(locales, options)).join();
};
