// npm's Buffer, with its string conversions done natively, and with base64url.
"use strict";

/** @type {any} */
const buffer = require("buffer/");
const { encode, decode } = require("../internal/native.js").group("codec");

const { Buffer } = buffer;
const { from, byteLength, isEncoding } = Buffer;
const { toString, write } = Buffer.prototype;

/** @type {Record<string, string | undefined>} */
const NATIVE = { utf8: "utf8", "utf-8": "utf8", hex: "hex", base64: "base64", base64url: "base64url", latin1: "latin1", binary: "latin1" };

/** @param {unknown} encoding */
const nativeName = (encoding) => (typeof encoding === "string" && encoding ? NATIVE[encoding.toLowerCase()] : "utf8");

/** @type {(value: any, encoding?: any, length?: number) => any} */
Buffer.from = (value, encoding, length) => {
  const name = typeof value === "string" && nativeName(encoding);
  return name ? Object.setPrototypeOf(encode(value, name), Buffer.prototype) : from(value, encoding, length);
};

/** @type {(value: any, encoding?: string) => number} */
Buffer.byteLength = (value, encoding) => {
  const name = typeof value === "string" && nativeName(encoding);
  return name ? encode(value, name).length : byteLength(value, encoding);
};

/** @type {(encoding: string) => boolean} */
Buffer.isEncoding = (encoding) => String(encoding).toLowerCase() === "base64url" || isEncoding(encoding);

/** @type {(this: Uint8Array, encoding?: string, start?: number, end?: number) => string} */
Buffer.prototype.toString = function (encoding, start = 0, end = Infinity) {
  const name = nativeName(encoding);
  return name ? decode(this.subarray(Math.max(start, 0), Math.max(end, 0)), name) : toString.call(this, encoding, start, end);
};

/** @type {(this: Uint8Array, text: string, ...rest: any[]) => number} */
Buffer.prototype.write = function (text, ...rest) {
  const encoding = typeof rest.at(-1) === "string" ? rest.pop() : undefined;
  const [name, offset] = [nativeName(encoding), rest[0] ?? 0];
  if (!name || offset > this.length) return write.call(this, text, offset, rest[1] ?? this.length - offset, encoding);
  const bytes = encode(text, name);
  let length = Math.min(bytes.length, this.length - offset, rest[1] ?? Infinity);
  // Never write part of a character.
  while (name === "utf8" && (bytes[length] & 0xc0) === 0x80) length--;
  this.set(bytes.subarray(0, length), offset);
  return length;
};

// Undocumented, but parsers use them for speed.
for (const encoding of ["ascii", "base64", "base64url", "hex", "latin1", "ucs2", "utf8"]) {
  /** @type {(this: Buffer, start?: number, end?: number) => string} */
  Buffer.prototype[`${encoding}Slice`] = function (start, end) {
    return this.toString(/** @type {BufferEncoding} */ (encoding), start, end);
  };
  /** @type {(this: any, text: string, offset?: number, length?: number) => number} */
  Buffer.prototype[`${encoding}Write`] = function (text, offset, length) {
    return this.write(text, offset, length, encoding);
  };
}

// Node spells these both ways, and npm's only one.
for (const name of Object.keys(Buffer.prototype).filter((method) => method.includes("BigUInt"))) Buffer.prototype[name.replace("UInt", "Uint")] = Buffer.prototype[name];

/** @param {any} bytes */
function isUtf8(bytes) {
  try {
    return new TextDecoder("utf-8", { fatal: true }).decode(bytes) !== undefined;
  } catch {
    return false;
  }
}

module.exports = {
  ...buffer,
  atob,
  btoa,
  constants: { MAX_LENGTH: buffer.kMaxLength, MAX_STRING_LENGTH: 2 ** 30 - 1 },
  isAscii: (/** @type {unknown} */ bytes) => require("../internal/bytes.js").view(bytes).every((byte) => byte < 0x80),
  isUtf8,
  get Blob() {
    return Blob;
  },
  get File() {
    return File;
  },
};
