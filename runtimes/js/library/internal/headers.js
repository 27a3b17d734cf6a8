// Headers as Node gives them: an object, with repeated ones joined.
"use strict";

/** Node keeps the first of these when one is sent twice. */
const SINGLE = new Set(
  "age authorization content-length content-type etag expires from host if-modified-since if-unmodified-since last-modified location max-forwards referer retry-after server user-agent".split(" "),
);

/** @param {string[]} lines names and values by turns */
module.exports = function collectHeaders(lines) {
  /** @type {Record<string, any>} */
  const headers = {};
  for (let index = 0; index < lines.length; index += 2) {
    const [name, value] = [lines[index], lines[index + 1]];
    if (name === "set-cookie") (headers[name] ??= []).push(value);
    else if (!Object.hasOwn(headers, name)) headers[name] = value;
    else if (!SINGLE.has(name)) headers[name] += (name === "cookie" ? "; " : ", ") + value;
  }
  return headers;
};
