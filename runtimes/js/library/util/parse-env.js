// Reads the text of a .env file.
"use strict";

/** A comment, or a name with a value in one of three kinds of quotes or in none. Quoted values may have several lines. */
const ENTRY = /^(?:[ \t]*#.*|([^=\n]*)=[ \t]*(?:"([^"]*)"|'([^']*)'|`([^`]*)`|(["'`].*)|([^#\n]*)).*)/gm;

/** @param {string} content */
module.exports = function parseEnv(content) {
  require("../internal/errors.js").checkType("content", content, "string");
  /** @type {Map<string, string>} */
  const variables = new Map();
  for (const [, key, double, single, backtick, unclosed, plain] of content.replaceAll("\r", "").trim().matchAll(ENTRY)) {
    const name = key?.trim().replace(/^export +/, "");
    if (name) variables.set(name, double?.replaceAll("\\n", "\n") ?? single ?? backtick ?? unclosed ?? plain.trim());
  }
  return Object.fromEntries([...variables].toSorted(([one], [other]) => (one < other ? -1 : 1)));
};
