// `localeCompare`. There is no Intl, so it follows Unicode's default collation as far as it knows it, and warns beyond that.
"use strict";

const { outOfRange, warnOnce } = require("../internal/errors.js");

/** Characters that differ by more than accent or case, in the order of Unicode's default collation. */
const ORDER =
  "\t\n\v\f\r _-–—,;:!¡?¿.·'\"«»()[]{}§¶@*/\\&#%•`^°©®+±÷×<=>|~¢$£¥€0123456789abcdefghiıjklmnopqrstuvwxyzþαβγδεζηθικλμνξοπρστυφχψωабвгдђеєжзѕиійјклљмнњопрстћуфхцчџшщъыьэюя";
/** Combining marks, in the same order: acute, grave, breve, circumflex, caron, ring and so on. The last two stand in for the differences that no mark makes. */
const ACCENTS = "\u0301\u0300\u0306\u0302\u030c\u030a\u0308\u030b\u0303\u0307\u0338\u0327\u0328\u0304\u0335\u0309\u031b\u0323\u0326\u{e000}\u{e001}";
/** Characters that sort as others with a mark, but that normalization leaves whole. @type {Record<string, string | undefined>} */
const MARKED = { ø: "o\u0338", ł: "l\u0335", đ: "d\u0335", ð: "d\u{e000}", "‘": "'\u{e000}", "’": "'\u{e001}", "“": '"\u{e000}', "”": '"\u{e001}' };
/** Letters that sort as two. @type {Record<string, string | undefined>} */
const PAIRS = { ß: "ss", æ: "ae", œ: "oe" };
const SENSITIVITIES = { base: [], accent: ["accents"], case: ["cases"], variant: ["accents", "cases"] };
/** The locales that sort Latin, Greek and Cyrillic in the default order. */
const ROOT_LOCALES = /^(?!fr-CA)(?:ca|de|default|en|eu|fr|ga|id|it|lb|ms|nl|pt|sw|und|zu)(?:-[a-z]{2}|-\d{3})?$/i;
const DEFAULTS = Object.entries({ usage: "sort", caseFirst: "false", ignorePunctuation: "false", collation: "default" });
const CODE_POINTS = 0x110000;

/** @param {string} subject */
const warn = (subject) => warnOnce(`localeCompare with ${subject}`, "may not sort as Node does, as there is no Intl; use a package that has its own locale data");

/**
 * Ranks a character that is not in ORDER by its code point: a letter after all others, and a symbol just before the digits.
 * @param {string} character
 */
function guessRank(character) {
  const code = Number(character.codePointAt(0)) + 1;
  return /\p{L}/u.test(character) ? ORDER.length + code : ORDER.indexOf("0") - 1 + code / (CODE_POINTS + 1);
}

/**
 * Splits text into units, each with its rank.
 * @param {string} text
 * @param {boolean} isNumeric
 */
function unitsOf(text, isNumeric) {
  const units = [];
  for (const piece of text.normalize().match(isNumeric ? /\d+|[^]/gu : /[^]/gu) ?? []) {
    const lower = piece.toLowerCase();
    const cases = lower !== piece;
    if (PAIRS[lower]) {
      units.push(...Array.from(PAIRS[lower], (letter, index) => ({ piece, rank: ORDER.indexOf(letter), value: 0, accents: index ? "" : String.fromCharCode(ACCENTS.length), cases, isGuess: false })));
      continue;
    }
    const isNumber = isNumeric && piece[0] >= "0" && piece[0] <= "9";
    const parts = isNumber ? "0" : ORDER.includes(lower) ? lower : (MARKED[lower] ?? lower.normalize("NFD"));
    // A Korean syllable decomposes into letters, which are not accents.
    const [base, ...marks] = parts >= "\u1100" && parts < "\u1200" ? lower : parts;
    const rank = ORDER.indexOf(base);
    const isGuess = rank < 0 || marks.some((mark) => !ACCENTS.includes(mark));
    const accents = marks.map((mark) => (ACCENTS.includes(mark) ? String.fromCharCode(ACCENTS.indexOf(mark)) : mark)).join("");
    units.push({ piece, rank: rank < 0 ? guessRank(base) : rank, value: isNumber ? BigInt(piece) : 0, accents, cases, isGuess });
  }
  return units;
}

/** @type {(one: any, other: any) => number} */
const compare = (one, other) => Number(one > other) - Number(one < other);

/** @type {(text: string, that: string, locales: unknown, options: any) => number} */
function localeCompare(text, that, locales, options) {
  const locale = Array.isArray(locales) ? locales[0] : locales;
  if (locale !== undefined && !ROOT_LOCALES.test(locale)) warn("a locale that has its own order");
  if (options) for (const [name, usual] of DEFAULTS) if (String(options[name] ?? usual) !== usual) warn(`the option ${name}`);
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
    if (one && other && one.piece !== other.piece && (one.isGuess || other.isGuess)) warn("characters beyond the usual Latin, Greek and Cyrillic");
    const order = compare(one?.rank ?? -2, other?.rank ?? -2) || compare(one.value, other.value);
    if (order !== 0) return order;
  }
  return levels.flatMap((level) => ones.map((one, index) => compare(one[level], others[index][level]))).find(Boolean) ?? 0;
}

module.exports = localeCompare;
