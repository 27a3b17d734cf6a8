// Buffer's methods that read and write strings.
"use strict";

const { ENCODINGS, encode, named } = require("./encodings.js");
const { decode, readUtf8, writeUtf8 } = require("../internal/native.js").group("codec");

const errors = () => require("../internal/errors.js");
const { set } = Uint8Array.prototype;

/** @type {(bytes: Uint8Array, name: string, start: number, end: number) => string} */
function read(bytes, name, start, end) {
  if (name === "utf8") return readUtf8(bytes, start, end);
  return decode(start === 0 && end === bytes.length ? bytes : new Uint8Array(bytes.buffer, bytes.byteOffset + start, end - start), name);
}

/** Never writes part of a character. @type {(bytes: Uint8Array, name: string, text: string, offset: number, length: number) => number} */
function write(bytes, name, text, offset, length) {
  if (name === "utf8") return writeUtf8(bytes, text, offset, offset + length);
  const room = Math.min(length, bytes.length - offset) & (name === "utf16le" ? ~1 : ~0);
  const encoded = encode(text, name);
  set.call(bytes, encoded.length > room ? encoded.subarray(0, room) : encoded, offset);
  return Math.min(encoded.length, room);
}

const badIndex = () => errors().coded(RangeError, "ERR_OUT_OF_RANGE", "Index out of range");

/** @type {(value: any, usual: number) => number} */
function position(value, usual) {
  const index = value === undefined ? usual : Math.trunc(value) || 0;
  if (index < 0) throw badIndex();
  return index;
}

const notText = () => errors().coded(TypeError, "ERR_INVALID_ARG_TYPE", "argument must be a string");

/** @type {Record<string, (this: Uint8Array, ...values: any[]) => unknown>} */
const methods = {
  /** @this {Uint8Array} @param {any} [encoding] @param {any} [start] @param {any} [end] */
  toString(encoding, start, end) {
    const { length } = this;
    if (start === undefined) start = 0;
    else if (start >>> 0 !== start) start = Math.max(Math.trunc(start) || 0, 0);
    if (end === undefined || end > length) end = length;
    else if (end >>> 0 !== end) end = Math.trunc(end) || 0;
    if (end <= start) return "";
    return encoding === undefined || encoding === "utf8" ? readUtf8(this, start, end) : read(this, ENCODINGS[encoding] ?? named(encoding), start, end);
  },

  write(text, offset, length, encoding) {
    const size = this.length;
    if (offset === undefined || (length === undefined && typeof offset === "string")) {
      encoding = offset;
      offset = 0;
      length = size;
    } else {
      if (offset >>> 0 !== offset || offset > size) errors().integer("offset", offset, 0, size);
      if (typeof length === "string") encoding = length;
      if (length === undefined || typeof length === "string") length = size;
      else if (length >>> 0 !== length || length > size) errors().integer("length", length, 0, size);
    }
    const name = encoding ? (ENCODINGS[encoding] ?? named(encoding)) : "utf8";
    if (typeof text !== "string") throw notText();
    return name === "utf8" ? writeUtf8(this, text, offset, offset + length) : write(this, name, text, offset, length);
  },
};
methods.toLocaleString = methods.toString;

// Undocumented, but parsers use them for speed.
for (const encoding of ["ascii", "base64", "base64url", "hex", "latin1", "ucs2", "utf8"]) {
  const name = named(encoding);
  methods[`${encoding}Slice`] = function (start, end) {
    const { length } = this;
    if (length === 0) return "";
    if (start >>> 0 !== start) start = position(start, 0);
    if (end >>> 0 !== end) end = position(end, length);
    if (start > length) throw errors().outOfBounds();
    if (end > length) throw badIndex();
    return end > start ? read(this, name, start, end) : "";
  };
  methods[`${encoding}Write`] = function (text, offset, length) {
    if (offset < 0 || offset > this.length) throw errors().outOfBounds("offset");
    if (length < 0) throw errors().outOfBounds("length");
    if (typeof text !== "string") throw notText();
    if (offset >>> 0 !== offset) offset = position(offset, 0);
    const room = this.length - offset;
    return write(this, name, text, offset, length === undefined || length > room ? room : position(length, room));
  };
}

module.exports = methods;
