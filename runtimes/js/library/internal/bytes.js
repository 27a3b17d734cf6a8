// Bytes, in the many forms that APIs take them.
"use strict";

const { encode, decode } = require("./native.js").group("codec");

/** @type {(value: unknown) => boolean} */
const isBinary = (value) => ArrayBuffer.isView(value) || (typeof value === "object" && /^(?:Shared)?ArrayBuffer$/.test(require("./native.js").group("types").className(value) ?? ""));

/**
 * A view of the same memory.
 * @param {any} value
 * @returns {Uint8Array<ArrayBuffer>}
 */
function view(value, what = "data") {
  if (!isBinary(value)) throw require("./errors.js").wrongType(what, "an ArrayBuffer, a Buffer, a TypedArray or a DataView", value);
  return value.buffer ? new Uint8Array(value.buffer, value.byteOffset, value.byteLength) : new Uint8Array(value);
}

/**
 * Like `view`, but also encodes a string.
 * @param {any} value
 * @param {any} [encoding]
 */
function toBytes(value, encoding, what = "data") {
  if (typeof value !== "string") return view(value, what);
  return typeof encoding === "string" && encoding !== "buffer" ? view(Buffer.from(value, /** @type {any} */ (encoding))) : encode(value, "utf8");
}

/** @param {Uint8Array[]} chunks */
function concat(chunks) {
  const whole = new Uint8Array(chunks.reduce((length, chunk) => length + chunk.length, 0));
  chunks.reduce((offset, chunk) => (whole.set(chunk, offset), offset + chunk.length), 0);
  return whole;
}

/**
 * A Buffer of the same memory, or its text if there is an encoding.
 * @param {Uint8Array} bytes
 * @param {any} [encoding]
 * @returns {any}
 */
function toBuffer(bytes, encoding) {
  if (encoding === "hex" || encoding === "base64" || encoding === "utf8") return decode(bytes, encoding);
  const buffer = Object.setPrototypeOf(view(bytes), require("../node/buffer.js").Buffer.prototype);
  return encoding && encoding !== "buffer" ? buffer.toString(encoding) : buffer;
}

/**
 * UTF-8, without a byte-order mark.
 * @param {Uint8Array} bytes
 */
function toText(bytes) {
  const text = decode(bytes, "utf8");
  return text[0] === "\ufeff" ? text.slice(1) : text;
}

module.exports = { concat, decode, encode, isBinary, toBuffer, toBytes, toText, view };
