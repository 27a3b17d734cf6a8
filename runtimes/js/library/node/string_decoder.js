// Decodes a stream of bytes without splitting its characters.
"use strict";

const { named } = require("../buffer/encodings.js");
const { concat, decode, toBuffer, view } = require("../internal/bytes.js");

const errors = () => require("../internal/errors.js");
const NOTHING = new Uint8Array();
/** The bytes of an unfinished character. */
const HELD = Symbol("held");

/** A character's first byte in UTF-8 begins with as many ones as the character has bytes. @param {number} byte */
const leadingOnes = (byte) => Math.clz32(~byte << 24);

/** How many bytes at the end have to wait for more. @param {Uint8Array} bytes @param {string} encoding @param {boolean} wasHolding */
function unfinished(bytes, encoding, wasHolding) {
  const { length } = bytes;
  if (encoding.startsWith("base64")) return length % 3;
  if (encoding === "utf16le") {
    const endsWithSurrogate = (bytes[length - (length % 2) - 1] & 0xfc) === 0xd8;
    // Node waits for a surrogate's partner if the surrogate ends the chunk, or if it is already waiting.
    return (length % 2) + (endsWithSurrogate && (length % 2 === 0 || (wasHolding && length === 3)) ? 2 : 0);
  }
  for (let count = 1; encoding === "utf8" && count <= Math.min(3, length); count++) {
    const ones = leadingOnes(bytes[length - count]);
    if (ones !== 1) return ones > count && ones <= 4 ? count : 0;
  }
  return 0;
}

/** The size of the character that is being held. @param {any} decoder */
function wholeSize({ encoding, [HELD]: held }) {
  if (held.length === 0) return 0;
  return encoding === "utf8" ? leadingOnes(held[0]) : encoding !== "utf16le" ? 3 : held.length === 1 ? 2 : 4;
}

// Not a class, since iconv-lite calls it on its own instances.
/** @this {any} @param {string} [encoding] */
function StringDecoder(encoding) {
  this.encoding = named((encoding ?? "") === "" ? "utf8" : encoding);
  this[HELD] = NOTHING;
}

/** @this {any} @param {unknown} chunk */
StringDecoder.prototype.write = function (chunk) {
  if (typeof chunk === "string") return chunk;
  if (!ArrayBuffer.isView(chunk)) throw errors().wrongType("buf", "an instance of Buffer, TypedArray, or DataView", chunk);
  if (!this?.[HELD]) throw errors().labelled(TypeError, "ERR_INVALID_THIS", 'Value of "this" must be of type StringDecoder');
  const bytes = this[HELD].length > 0 ? concat([this[HELD], view(chunk)]) : view(chunk);
  const end = bytes.length - unfinished(bytes, this.encoding, this[HELD].length > 0);
  this[HELD] = end < bytes.length ? bytes.slice(end) : NOTHING;
  return decode(end < bytes.length ? bytes.subarray(0, end) : bytes, this.encoding);
};

/** @this {any} @param {unknown} [chunk] */
StringDecoder.prototype.end = function (chunk) {
  const text = chunk === undefined ? "" : this.write(chunk);
  const rest = decode(this[HELD], this.encoding);
  this[HELD] = NOTHING;
  return text + rest;
};

// The rest is undocumented, but old packages use it.
/** @this {any} @param {Uint8Array} bytes @param {number} offset */
StringDecoder.prototype.text = function (bytes, offset) {
  this[HELD] = NOTHING;
  return this.write(bytes.slice(offset));
};

/** @type {Record<string, (this: any) => unknown>} */
const STATE = {
  lastChar() {
    return toBuffer(Uint8Array.from({ length: 4 }, (_, at) => this[HELD][at]));
  },
  lastNeed() {
    return wholeSize(this) - this[HELD].length;
  },
  lastTotal() {
    return wholeSize(this);
  },
};
for (const [name, get] of Object.entries(STATE)) Object.defineProperty(StringDecoder.prototype, name, { get, configurable: true, enumerable: true });

module.exports = { StringDecoder };
