// The names of Node's encodings.
"use strict";

/** Each name, in lower case, with the codec's name for it. @type {Record<string, string | undefined>} */
const ENCODINGS = {
  __proto__: /** @type {any} */ (null),
  utf8: "utf8",
  "utf-8": "utf8",
  hex: "hex",
  base64: "base64",
  base64url: "base64url",
  latin1: "latin1",
  binary: "latin1",
  ascii: "ascii",
  utf16le: "utf16le",
  "utf-16le": "utf16le",
  ucs2: "utf16le",
  "ucs-2": "utf16le",
};

const codec = require("../internal/native.js").group("codec");

/** @param {any} encoding */
const find = (encoding) => ENCODINGS[encoding] ?? ENCODINGS[`${encoding}`.toLowerCase()];

/** @param {unknown} encoding */
function named(encoding) {
  const name = find(encoding);
  if (name) return name;
  throw require("../internal/errors.js").unknownEncoding(encoding);
}

/** ASCII differs from Latin-1 only when it is decoded. @type {typeof codec.encode} */
const encode = (text, name) => codec.encode(text, name === "ascii" ? "latin1" : name);

module.exports = { ENCODINGS, encode, find, named };
