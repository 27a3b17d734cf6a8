// Reads CLDR's number patterns, such as `¤#,##0.00;(¤#,##0.00)`, and makes the text that goes around the digits.
"use strict";

/**
 * @typedef {{ type: string, value: string }} Part
 * @typedef {{ prefix: Part[], suffix: Part[] }} Affixes
 * @typedef {{ prefix: Part[], body: string, suffix: Part[] }} Subpattern
 */

/** @type {Record<string, string | undefined>} */
const SYMBOL_TYPES = { "-": "minusSign", "+": "plusSign", "%": "percentSign", "¤": "currency" };
/** Spaces and marks of direction at the ends of a part belong to no field. */
const IGNORABLE = "\t \u00a0\u1680\u2000\u2001\u2002\u2003\u2004\u2005\u2006\u2007\u2008\u2009\u200a\u202f\u205f\u3000\u061c\u200e\u200f\u202a\u202b\u202c\u202d\u202e\u2066\u2067\u2068\u2069";

/**
 * Returns the positive subpattern, and the negative one if there is one.
 * @param {string} pattern
 * @param {string} textType the type of the parts that are not symbols
 * @returns {Subpattern[]}
 */
function parsePattern(pattern, textType = "literal") {
  /** @type {Subpattern} */
  let current = { prefix: [], body: "", suffix: [] };
  const subpatterns = [current];
  let isQuoted = false;
  for (const character of pattern) {
    if (character === "'") isQuoted = !isQuoted;
    else if (!isQuoted && character === ";") subpatterns.push((current = { prefix: [], body: "", suffix: [] }));
    else if (!isQuoted && "#0,.".includes(character) && current.suffix.length === 0) current.body += character;
    else {
      const [parts, type] = [current.body ? current.suffix : current.prefix, (!isQuoted && SYMBOL_TYPES[character]) || textType];
      if (parts.at(-1)?.type === type) parts[parts.length - 1].value += character;
      else parts.push({ type, value: character });
    }
  }
  return subpatterns;
}

const hasMinus = (/** @type {Subpattern} */ { prefix, suffix }) => [...prefix, ...suffix].some((part) => part.type === "minusSign");

/**
 * @param {Subpattern[]} subpatterns
 * @param {string[]} signs the types of the signs to show, in order
 * @param {Record<string, string>} symbols by type
 * @returns {Affixes}
 */
function affixesOf([positive, negative], signs, symbols) {
  const isNegative = negative !== undefined && (signs.includes("minusSign") || (signs.length > 0 && hasMinus(negative)));
  const { prefix, suffix } = isNegative ? negative : positive;
  const signParts = signs.map((type) => ({ type, value: symbols[type] }));
  const fill = (/** @type {Part[]} */ parts) => parts.flatMap((part) => (part.type === "minusSign" ? signParts : { type: part.type, value: symbols[part.type] ?? part.value }));
  return { prefix: [...(isNegative ? [] : signParts), ...fill(prefix)], suffix: fill(suffix) };
}

/**
 * Splits a pattern such as `{0} km` at its number.
 * @type {(pattern: string, type: string) => Affixes & { hidesNumber: boolean }}
 */
function affixesAround(pattern, type) {
  const [prefix, suffix] = pattern.split("{0}").map((value) => (value ? [{ type, value }] : []));
  return { prefix, suffix: suffix ?? [], hidesNumber: !suffix };
}

/**
 * Makes the parts that callers get, in which spaces around a field are literal, and literals in a row are one.
 * @param {Part[]} parts
 */
function tidyParts(parts) {
  /** @type {Part[]} */
  const tidy = [];
  const add = (/** @type {Part} */ part) => {
    const last = tidy.at(-1);
    if (last?.type === "literal" && part.type === "literal") last.value += part.value;
    else if (part.value) tidy.push(part);
  };
  for (const part of parts) {
    const { type, value } = part;
    let [start, end] = [0, value.length];
    while (type !== "group" && start < end && IGNORABLE.includes(value[start])) start++;
    while (type !== "group" && start < end && IGNORABLE.includes(value[end - 1])) end--;
    add({ type: "literal", value: value.slice(0, start) });
    add({ type, value: value.slice(start, end) });
    add({ type: "literal", value: value.slice(end) });
  }
  return tidy;
}

/** @param {Part[]} parts */
function textOf(parts) {
  let text = "";
  for (let index = 0; index < parts.length; index++) text += parts[index].value;
  return text;
}

module.exports = { affixesAround, affixesOf, parsePattern, textOf, tidyParts };
