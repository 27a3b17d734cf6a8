// The syntax of UTS 35's date patterns. A field is a run of one letter, and quotes enclose literal text.
"use strict";

const QUOTED_OR_FIELD = /'[^']*'|([A-Za-z])\1*/g;

/** @type {(pattern: string) => string[]} */
const fieldsOf = (pattern) => pattern.match(QUOTED_OR_FIELD)?.filter((token) => token[0] !== "'") ?? [];

/** @type {(pattern: string, replace: (field: string, index: number) => string) => string} */
const replaceFields = (pattern, replace) => pattern.replace(QUOTED_OR_FIELD, (token, letter, index) => (letter ? replace(token, index) : token));

/**
 * Splits a pattern into its fields and the literal text between them.
 * @returns {{ field?: string, text: string }[]}
 * @param {string} pattern
 */
function tokenize(pattern) {
  return Array.from(pattern.matchAll(/([A-Za-z])\1*|(?:'[^']*'?|[^A-Za-z'])+/g), ([token, letter]) =>
    letter ? { field: token, text: "" } : { text: token.replace(/''?/g, (quotes) => quotes.slice(1)) },
  );
}

/** Puts values in the place of `{0}`, `{1}` and so on. @type {(template: string, ...values: string[]) => string} */
const fill = (template, ...values) => template.replace(/\{(\d)\}/g, (_, index) => values[index]);

module.exports = { fieldsOf, fill, replaceFields, tokenize };
