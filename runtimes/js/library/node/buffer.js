// npm's Buffer, with its string conversions done natively, and with what Node has changed since.
"use strict";

/** @type {any} */
const buffer = require("buffer/");
const ranges = require("../buffer/ranges.js");
const { encode, decode, readUtf8, utf8Length, writeUtf8 } = require("../internal/native.js").group("codec");

const errors = () => require("../internal/errors.js");
const { Buffer } = buffer;
const { concat, from, byteLength, isEncoding } = Buffer;
const { toString } = Buffer.prototype;
const { construct } = Reflect;
const { subarray } = Uint8Array.prototype;

/** @type {Record<string, string | undefined>} */
const NATIVE = { __proto__: /** @type {any} */ (null), utf8: "utf8", "utf-8": "utf8", hex: "hex", base64: "base64", base64url: "base64url", latin1: "latin1", binary: "latin1" };

/** Returns nothing for an encoding that is left to npm's code. @param {any} encoding */
function nativeName(encoding) {
  const name = encoding ? (NATIVE[encoding] ?? NATIVE[String(encoding).toLowerCase()]) : "utf8";
  if (!name && !isEncoding(encoding)) throw errors().unknownEncoding(encoding);
  return name;
}

/** npm's errors have no codes. @param {any} error */
const withCode = (error) => Object.assign(error, { code: error.code ?? (error instanceof RangeError ? "ERR_BUFFER_OUT_OF_BOUNDS" : "ERR_INVALID_ARG_TYPE") });

/** @type {(value: any, encoding?: any, length?: number) => any} */
Buffer.from = (value, encoding, length) => {
  if (typeof value === "string") {
    const name = nativeName(typeof encoding === "string" && encoding);
    if (name) return Object.setPrototypeOf(encode(value, name), Buffer.prototype);
    if (encoding.toLowerCase() === "ascii") return Buffer.from(value, "latin1");
    const bytes = Buffer.alloc(value.length * 2);
    for (let at = 0; at < value.length; at++) [bytes[at * 2], bytes[at * 2 + 1]] = [value.charCodeAt(at), value.charCodeAt(at) >> 8];
    return bytes;
  }
  try {
    return value instanceof ArrayBuffer ? from(value, Number(encoding) || 0, length === undefined ? length : Math.max(Number(length) || 0, 0)) : from(value, encoding, length);
  } catch (error) {
    throw withCode(error);
  }
};

/** @type {(list: unknown, length?: number) => any} */
Buffer.concat = (list, length) => {
  try {
    return concat(list, length);
  } catch (error) {
    throw withCode(error);
  }
};

/** @type {(size: number, fill?: unknown, encoding?: string) => any} */
Buffer.alloc = (size, fill, encoding) => {
  if (typeof size !== "number" || !(size >= 0 && size <= buffer.kMaxLength)) errors().integer("size", size);
  const bytes = construct(Uint8Array, [size], Buffer);
  return fill === undefined ? bytes : bytes.fill(fill, 0, bytes.length, encoding);
};
Buffer.allocUnsafe = Buffer.allocUnsafeSlow = (/** @type {number} */ size) => (typeof size === "number" && size >= 0 && size <= buffer.kMaxLength ? construct(Uint8Array, [size], Buffer) : Buffer.alloc(size));
Buffer.of = (/** @type {number[]} */ ...bytes) => from(bytes);
Buffer.compare = ranges.compare;

/** @type {(view: Uint8Array, offset?: number, length?: number) => any} */
Buffer.copyBytesFrom = (view, offset = 0, length = view.length) => {
  const items = view.subarray(errors().integer("offset", offset), offset + errors().integer("length", length));
  return from(new Uint8Array(items.buffer, items.byteOffset, items.byteLength));
};

/** @type {(value: any, encoding?: string) => number} */
Buffer.byteLength = (value, encoding) => {
  if (typeof value !== "string") return ArrayBuffer.isView(value) ? value.byteLength : require("../internal/bytes.js").view(value, "string").length;
  if (!encoding) return utf8Length(value);
  const name = NATIVE[String(encoding).toLowerCase()];
  // Node assumes that the text is well formed, and does not decode it.
  if (name === "base64" || name === "base64url") return ((value.length - (value.endsWith("==") ? 2 : Number(value.endsWith("=")))) * 3) >>> 2;
  return name === "utf8" ? utf8Length(value) : byteLength(value, encoding);
};

/** @type {(encoding: unknown) => boolean} */
Buffer.isEncoding = (encoding) => typeof encoding === "string" && (encoding.toLowerCase() in NATIVE || isEncoding(encoding));

/** @type {(this: Uint8Array, encoding?: string, start?: number, end?: number) => string} */
Buffer.prototype.toString = function (encoding, start = 0, end) {
  if (end === undefined) end = this.length;
  const name = nativeName(encoding);
  if (name === "utf8" && start >>> 0 === start && end >>> 0 === end) return readUtf8(this, start, end);
  if (!name) return toString.call(this, encoding, start, end);
  return decode(start === 0 && end >= this.length ? this : this.subarray(Math.max(start, 0), Math.max(end, 0)), name);
};

/** @type {(this: Uint8Array, text: string, offset?: any, length?: any, encoding?: string) => number} */
Buffer.prototype.write = function (text, offset, length, encoding) {
  if (typeof text !== "string") throw errors().wrongType("string", "of type string", text);
  if (offset === undefined || (typeof offset === "string" && length === undefined)) {
    encoding = offset;
    offset = 0;
    length = undefined;
  } else if (typeof length === "string") {
    encoding = length;
    length = undefined;
  }
  if (offset >>> 0 !== offset || offset > this.length) errors().integer("offset", offset, 0, this.length);
  if (length !== undefined && (length >>> 0 !== length || length > this.length)) errors().integer("length", length, 0, this.length);
  const name = nativeName(encoding);
  if (name === "utf8") return writeUtf8(this, text, offset, offset + (length ?? this.length));
  const bytes = name ? encode(text, name) : Buffer.from(text, encoding);
  let count = Math.min(bytes.length, this.length - offset, length ?? Infinity);
  // Never write part of a character.
  if (bytes.length === text.length * 2 && !name) count -= count % 2;
  this.set(bytes.subarray(0, count), offset);
  return count;
};

// The inherited method would make its result through npm's constructor, which is slow.
/** @type {(this: Uint8Array, start?: number, end?: number) => Uint8Array} */
Buffer.prototype.subarray = function (start = 0, end) {
  if (end === undefined) end = this.length;
  if (start >>> 0 === start && end >>> 0 === end && start <= end && end <= this.length) return construct(Uint8Array, [this.buffer, this.byteOffset + start, end - start], Buffer);
  return subarray.call(this, start, end);
};
Buffer.prototype.slice = Buffer.prototype.subarray;

/** @type {(this: Buffer) => string} */
Buffer.prototype.inspect = Buffer.prototype[Symbol.for("nodejs.util.inspect.custom")] = function () {
  const most = module.exports.INSPECT_MAX_BYTES;
  const rest = this.length > most ? ` ... ${this.length - most} more byte${this.length - most > 1 ? "s" : ""}` : "";
  return `<Buffer ${this.toString("hex", 0, most).replace(/..(?!$)/g, "$& ")}${rest}>`;
};

// Undocumented, but parsers use them for speed.
for (const encoding of ["ascii", "base64", "base64url", "hex", "latin1", "ucs2", "utf8"]) {
  /** @type {(this: Buffer, start?: number, end?: number) => string} */
  Buffer.prototype[`${encoding}Slice`] = function (start, end) {
    return Buffer.prototype.toString.call(this, encoding, start, end);
  };
  /** @type {(this: Uint8Array, text: string, offset?: number, length?: number) => number} */
  Buffer.prototype[`${encoding}Write`] = function (text, offset = 0, length = Infinity) {
    return Buffer.prototype.write.call(this, text, offset, Math.min(length, this.length), encoding);
  };
}

Object.assign(Buffer.prototype, ranges.methods, { toLocaleString: Buffer.prototype.toString });
require("../buffer/numbers.js")(Buffer.prototype);

/** @param {unknown} input */
function isUtf8(input) {
  const bytes = require("../internal/bytes.js").view(input, "input");
  return ranges.compare(encode(decode(bytes, "utf8"), "utf8"), bytes) === 0;
}

module.exports = {
  ...buffer,
  atob,
  btoa,
  constants: { MAX_LENGTH: buffer.kMaxLength, MAX_STRING_LENGTH: 2 ** 30 - 1 },
  kStringMaxLength: 2 ** 30 - 1,
  isAscii: (/** @type {unknown} */ bytes) => require("../internal/bytes.js").view(bytes).every((byte) => byte < 0x80),
  isUtf8,
  get Blob() {
    return Blob;
  },
  get File() {
    return File;
  },
};
