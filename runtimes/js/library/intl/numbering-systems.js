// The digits and signs that numbers are written with.
"use strict";

const { localeData, sharedData } = require("./data.js");

const isNumberingSystem = (/** @type {string} */ name) => name === "latn" || Object.hasOwn(sharedData("digits"), name);

/** @type {(locale: string) => string} */
const defaultNumberingSystem = (locale) => localeData("symbols", locale).system;

/**
 * CLDR's symbols, such as `decimal` and `minusSign`.
 * @type {(locale: string, system: string) => Record<string, string>}
 */
function symbolsOf(locale, system) {
  const { symbols } = localeData("symbols", locale);
  return { ...symbols.latn, ...symbols[system] };
}

/**
 * Returns a function that replaces the ASCII digits in a text.
 * @type {(system: string) => (text: string) => string}
 */
function digitWriter(system) {
  if (system === "latn") return (text) => text;
  const digits = [...sharedData("digits")[system]];
  return (text) => text.replace(/\d/g, (digit) => digits[Number(digit)]);
}

module.exports = { defaultNumberingSystem, digitWriter, isNumberingSystem, symbolsOf };
