// MIME types, as the MIME Sniffing and Fetch standards read and write them.
"use strict";

const { TOKEN } = require("./headers.js");

/** @typedef {{ essence: string, parameters: Map<string, string> }} MimeType */

const PARAMETER = /;[\t\n\r ]*([^;=]*)(?:=(?:"((?:[^"\\]|\\[^]?)*)"?[^;]*|([^;]*)))?/g;
const HEADER_ITEM = /(?:[^",]|"(?:[^"\\]|\\[^]?)*"?)+/g;

/** @param {string} text */
function trimEnd(text) {
  let end = text.length;
  while (end > 0 && "\t\n\r ".includes(text[end - 1])) end--;
  return text.slice(0, end);
}

/**
 * @param {string} input
 * @returns {MimeType | undefined}
 */
function parse(input) {
  const text = trimEnd(input.replace(/^[\t\n\r ]+/, ""));
  const essence = trimEnd(text.split(";", 1)[0]);
  const halves = essence.split("/");
  if (halves.length !== 2 || !halves.every((half) => TOKEN.test(half))) return undefined;
  const parameters = new Map();
  for (const [, name, quoted, bare = ""] of text.matchAll(PARAMETER)) {
    const value = quoted?.replace(/\\([^])/g, "$1") ?? (trimEnd(bare) || undefined);
    const isValid = value !== undefined && TOKEN.test(name) && !/[^\t -~\x80-\xff]/.test(value);
    if (isValid && !parameters.has(name.toLowerCase())) parameters.set(name.toLowerCase(), value);
  }
  return { essence: essence.toLowerCase(), parameters };
}

/** @param {MimeType} type */
function serialize({ essence, parameters }) {
  let text = essence;
  for (const [name, value] of parameters) text += `;${name}=${TOKEN.test(value) ? value : `"${value.replace(/["\\]/g, "\\$&")}"`}`;
  return text;
}

/**
 * Of several values of Content-Type, the last valid one counts. It may take its charset from an earlier one.
 * @param {string | null} header
 */
function ofContentType(header) {
  /** @type {MimeType | undefined} */
  let found;
  let charset;
  for (const item of header?.match(HEADER_ITEM) ?? []) {
    const type = parse(item);
    if (!type || type.essence === "*/*") continue;
    if (type.essence !== found?.essence) charset = type.parameters.get("charset");
    else if (charset !== undefined && !type.parameters.has("charset")) type.parameters.set("charset", charset);
    found = type;
  }
  return found;
}

module.exports = { ofContentType, parse, serialize };
