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

/** @type {(this: Uint8Array, ...rest: any[]) => number} */
Buffer.prototype.write = function (text, ...rest) {
  return write.call(this, text, ...rest.map((argument) => (argument === "base64url" ? "base64" : argument)));
};

module.exports = { ...buffer, atob, btoa, constants: { MAX_LENGTH: buffer.kMaxLength, MAX_STRING_LENGTH: 2 ** 30 - 1 } };
