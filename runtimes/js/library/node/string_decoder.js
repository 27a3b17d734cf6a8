// Decodes a stream of bytes without splitting its characters.
"use strict";

const { concat, view } = require("../internal/bytes.js");

const NOTHING = new Uint8Array();
/** @type {Record<string, string | undefined>} */
const ALIASES = { "utf-8": "utf8", ucs2: "utf16le", "ucs-2": "utf16le", "utf-16le": "utf16le", binary: "latin1" };
const HELD = Symbol("held");

/** How many bytes at the end have to wait for more. @param {Uint8Array} bytes @param {string} encoding */
function unfinished(bytes, encoding) {
  const { length } = bytes;
  if (encoding.startsWith("base64")) return length % 3;
  if (encoding === "utf16le") return (length % 2) + ((bytes[length - (length % 2) - 1] & 0xfc) === 0xd8 ? 2 : 0);
  for (let count = 1; encoding === "utf8" && count <= Math.min(3, length); count++) {
    // A character's first byte begins with as many ones as the character has bytes.
    const ones = Math.clz32(~bytes[length - count] << 24);
    if (ones !== 1) return ones > count && ones <= 4 ? count : 0;
  }
  return 0;
}

// Not a class, since iconv-lite calls it on its own instances.
/** @this {any} @param {string} [encoding] */
function StringDecoder(encoding) {
  if (encoding && !Buffer.isEncoding(encoding)) throw require("../internal/errors.js").unknownEncoding(encoding);
  const name = (encoding || "utf8").toLowerCase();
  this.encoding = ALIASES[name] ?? name;
  this[HELD] = NOTHING;
}

/** @this {any} @param {unknown} chunk */
StringDecoder.prototype.write = function (chunk) {
  if (typeof chunk === "string") return chunk;
  const bytes = this[HELD].length > 0 ? concat([this[HELD], view(chunk, "buf")]) : view(chunk, "buf");
  const end = bytes.length - unfinished(bytes, this.encoding);
  this[HELD] = end < bytes.length ? bytes.slice(end) : NOTHING;
  return Buffer.from(bytes.buffer, bytes.byteOffset, end).toString(this.encoding);
};

/** @this {any} @param {unknown} [chunk] */
StringDecoder.prototype.end = function (chunk) {
  const text = chunk === undefined ? "" : this.write(chunk);
  const rest = Buffer.from(this[HELD]).toString(this.encoding);
  this[HELD] = NOTHING;
  return text + rest;
};

module.exports = { StringDecoder };
