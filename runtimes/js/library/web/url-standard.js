// The reference implementation of the URL standard, in the version that agrees with Node 22. It is slow to load.
"use strict";

const { URL: Reference } = require("whatwg-url");

/** @type {(input: string, base: string | undefined, parts: string[]) => string[] | undefined} */
function parse(input, base, parts) {
  const url = Reference.parse(input, base);
  return url ? parts.map((part) => url[part]) : undefined;
}

/** @type {(href: string, part: string, value: string, parts: string[]) => string[]} */
function set(href, part, value, parts) {
  const url = Object.assign(new Reference(href), { [part]: value });
  return parts.map((name) => url[name]);
}

module.exports = { parse, set };
