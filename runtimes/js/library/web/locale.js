// The `toLocale…` methods and `localeCompare`. There is no Intl, so they give Node's answer for en-US, or throw.
"use strict";

const { outOfRange, unsupported } = require("../internal/errors.js");

/** Characters that differ by more than accent or case, in the order of Unicode's default collation. */
const ORDER =
  "\t\n\v\f\r _-–—,;:!¡?¿.·'\"«»()[]{}§¶@*/\\&#%•`^°©®+±÷×<=>|~¢$£¥€0123456789abcdefghiıjklmnopqrstuvwxyzþαβγδεζηθικλμνξοπρστυφχψωабвгдђеєжзѕиійјклљмнњопрстћуфхцчџшщъыьэюя";
/** Combining marks, in the same order: acute, grave, breve, circumflex, caron, ring and so on. The last two stand in for those of curly quotes. */
const ACCENTS = "\u0301\u0300\u0306\u0302\u030c\u030a\u0308\u030b\u0303\u0307\u0338\u0327\u0328\u0304\u0335\u0309\u031b\u0323\u0326\u{e000}\u{e001}";
/** Characters that sort as others with a mark, but that normalization leaves whole. @type {Record<string, string | undefined>} */
const MARKED = { ø: "o\u0338", ł: "l\u0335", đ: "d\u0335", "‘": "'\u{e000}", "’": "'\u{e001}", "“": '"\u{e000}', "”": '"\u{e001}' };
/** Letters that sort as two. @type {Record<string, string | undefined>} */
const PAIRS = { ß: "ss", æ: "ae", œ: "oe" };
const SENSITIVITIES = { base: [], accent: ["accents"], case: ["cases"], variant: ["accents", "cases"] };

/** @type {(method: string, what: string) => Error} */
const needsIntl = (method, what) => unsupported(`${method} with ${what}`, "there is no Intl; use a package that has its own locale data");

/**
 * @param {string} method
 * @param {any} locales
 * @param {any} options
 * @param {string[]} known the options that the method heeds
 */
function check(method, locales, options, known = []) {
  const [locale = "en"] = [locales].flat();
  if (!/^(?:en|en-US|default)$/i.test(locale)) throw needsIntl(method, `the locale ${locale}`);
  const unknown = Object.keys(options ?? {}).find((name) => options[name] !== undefined && !known.includes(name));
  if (unknown) throw needsIntl(method, `the option ${unknown}`);
}

/** @type {(value: number | bigint, locales: unknown, options: any) => string} */
function number(value, locales, options) {
  check("toLocaleString", locales, options, ["minimumFractionDigits", "maximumFractionDigits"]);
  const least = Math.trunc(options?.minimumFractionDigits ?? 0);
  const most = Math.trunc(options?.maximumFractionDigits ?? Math.max(least, 3));
  if (!(least >= 0 && least <= most && most <= 100)) throw outOfRange("The number of fraction digits is out of range");
  const sign = value < 0 || Object.is(value, -0) ? "-" : "";
  if (typeof value === "number" && !Number.isFinite(value)) return Number.isNaN(value) ? "NaN" : `${sign}∞`;

  // Intl rounds the shortest decimal form, so 1.005 becomes 1.01, where `toFixed` gives 1.00.
  const [, whole, fraction = "", exponent = 0] = /(\d+)(?:\.(\d+))?(?:e(.+))?/.exec(String(value)) ?? [];
  const shift = Number(exponent) - fraction.length + most;
  const [units, scale] = [BigInt(whole + fraction), 10n ** BigInt(Math.abs(shift))];
  const digits = String(shift < 0 ? (units + scale / 2n) / scale : units * scale).padStart(most + 1, "0");
  const decimals = digits.slice(digits.length - most).replace(/0+$/, "").padEnd(least, "0");
  return sign + digits.slice(0, digits.length - most).replace(/\B(?=(?:\d{3})+$)/g, ",") + (decimals && `.${decimals}`);
}

/** @type {(method: string, value: Date, locales: unknown, options: any) => string} */
function date(method, value, locales, options) {
  if (Number.isNaN(value.getTime())) return "Invalid Date";
  check(method, locales, options);
  const year = value.getFullYear();
  const day = `${value.getMonth() + 1}/${value.getDate()}/${year > 0 ? year : 1 - year}`;
  const [minutes, seconds] = [value.getMinutes(), value.getSeconds()].map((part) => String(part).padStart(2, "0"));
  const time = `${value.getHours() % 12 || 12}:${minutes}:${seconds} ${value.getHours() < 12 ? "AM" : "PM"}`;
  return method === "toLocaleString" ? `${day}, ${time}` : method === "toLocaleDateString" ? day : time;
}

/**
 * Splits text into units, each with its rank, which is -1 if it is not known.
 * @param {string} text
 * @param {boolean} isNumeric
 */
function unitsOf(text, isNumeric) {
  const units = [];
  for (const piece of text.normalize().match(isNumeric ? /\d+|[^]/gu : /[^]/gu) ?? []) {
    const lower = piece.toLowerCase();
    const cases = lower !== piece;
    if (PAIRS[lower]) {
      units.push(...Array.from(PAIRS[lower], (letter, index) => ({ piece, rank: ORDER.indexOf(letter), value: 0, accents: index ? "" : String.fromCharCode(ACCENTS.length), cases })));
      continue;
    }
    const isNumber = isNumeric && piece[0] >= "0" && piece[0] <= "9";
    const [base, ...marks] = isNumber ? "0" : ORDER.includes(lower) ? lower : (MARKED[lower] ?? lower.normalize("NFD"));
    const accents = marks.map((mark) => ACCENTS.indexOf(mark));
    const rank = accents.includes(-1) || (cases && lower.toUpperCase() !== piece && piece !== "İ") ? -1 : ORDER.indexOf(base);
    units.push({ piece, rank, value: isNumber ? BigInt(piece) : 0, accents: String.fromCharCode(...accents), cases });
  }
  return units;
}

/** @type {(one: any, other: any) => number} */
const compare = (one, other) => Number(one > other) - Number(one < other);

/** @type {(text: string, that: string, locales: unknown, options: any) => number} */
function localeCompare(text, that, locales, options) {
  check("localeCompare", locales, options, ["numeric", "sensitivity"]);
  /** @type {("accents" | "cases")[] | undefined} */
  const levels = Reflect.get(SENSITIVITIES, options?.sensitivity ?? "variant");
  if (!levels) throw outOfRange("The sensitivity must be base, accent, case or variant");
  if (!options?.numeric) {
    // Most comparisons are settled by the first ASCII characters that differ.
    let index = 0;
    while (index < text.length && text[index] === that[index]) index++;
    const [one, other] = [text, that].map((side) => (side[index] < "\x7f" && !(side[index + 1] > "\x7f") ? ORDER.indexOf(side[index].toLowerCase()) : -1));
    if (one >= 0 && other >= 0 && one !== other) return compare(one, other);
  }

  const [ones, others] = [text, that].map((side) => unitsOf(side, Boolean(options?.numeric)));
  for (let index = 0; index < Math.max(ones.length, others.length); index++) {
    const [one, other] = [ones[index], others[index]];
    const unknown = one?.piece !== other?.piece && [one, other].find((unit) => unit?.rank === -1);
    if (unknown) throw needsIntl("localeCompare", `the character ${JSON.stringify(unknown.piece)}`);
    const order = compare(one?.rank ?? -2, other?.rank ?? -2) || compare(one.value, other.value);
    if (order !== 0) return order;
  }
  return levels.flatMap((level) => ones.map((one, index) => compare(one[level], others[index][level]))).find(Boolean) ?? 0;
}

/**
 * @param {string} method
 * @param {any} target
 * @param {any[]} values the method's arguments
 */
module.exports = function call(method, target, values) {
  const [locales, options] = values;
  if (target === undefined || target === null) throw new TypeError(`${method} was called on ${target}`);
  if (method === "localeCompare") return localeCompare(String(target), String(values[0]), values[1], values[2]);
  if (method.endsWith("Case")) {
    // Only these languages have rules of their own.
    if (/^(?:az|el|hy|lt|tr)\b/i.test(String(locales))) throw needsIntl(method, `the locale ${locales}`);
    return method === "toLocaleLowerCase" ? String(target).toLowerCase() : String(target).toUpperCase();
  }
  if (target instanceof Date) return date(method, target, locales, options);
  if (target.length === undefined) return number(target.valueOf(), locales, options);
  return Array.from(target, (/** @type {any} */ item) => item?.toLocaleString(locales, options)).join();
};
