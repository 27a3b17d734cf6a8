// The functions of node:buffer that test or convert a whole text's bytes.
"use strict";

const { encode, find } = require("./encodings.js");
const { checked } = require("./ranges.js");
const { decode, isBinary, toBuffer, view } = require("../internal/bytes.js");
const { coded, wrongType } = require("../internal/errors.js");
const native = require("../internal/native.js").group("bytes");

/** @param {any} input */
function bytesOf(input) {
  if (!isBinary(input) || input instanceof DataView) throw wrongType("input", "an instance of ArrayBuffer, Buffer, or TypedArray", input);
  if ((input.buffer ?? input).detached) throw coded(Error, "ERR_INVALID_STATE", "Cannot validate on a detached buffer");
  return view(input);
}

/** The encodings that can be transcoded, each with the characters that it lacks. @type {Record<string, RegExp | undefined>} */
const LACKING = { ascii: /[^\0-\x7f]/gu, latin1: /[^\0-\xff]/gu, utf8: undefined, utf16le: undefined }; // oxlint-disable-line no-control-regex

/** @type {(code: string, errno: number) => Error} */
const failure = (code, errno) => Object.assign(coded(Error, code, `Unable to transcode Buffer [${code}]`), { errno });

/** @param {unknown} source @param {unknown} fromEncoding @param {unknown} toEncoding */
function transcode(source, fromEncoding, toEncoding) {
  const bytes = checked("source", source);
  if (bytes.length === 0) return toBuffer(new Uint8Array());
  const [from, to] = [fromEncoding, toEncoding].map((encoding) => find(encoding || "utf8") ?? "");
  if (!(from in LACKING && to in LACKING)) throw failure("U_ILLEGAL_ARGUMENT_ERROR", 1);
  const text = decode(bytes, from === "ascii" ? "latin1" : from);
  if ((from === "utf8" && to === "utf16le" && !native.isUtf8(bytes)) || (to === "utf8" && !text.isWellFormed())) throw failure("U_INVALID_CHAR_FOUND", 10);
  const known = from === "ascii" && to !== "utf16le" ? text.replace(/[\x80-\xff]/g, "\ufffd") : text;
  return toBuffer(encode(LACKING[to] ? known.replace(LACKING[to], "?") : known, to));
}

module.exports = {
  /** @param {unknown} input */
  isAscii: (input) => native.isAscii(bytesOf(input)),
  /** @param {unknown} input */
  isUtf8: (input) => native.isUtf8(bytesOf(input)),
  transcode,
};
