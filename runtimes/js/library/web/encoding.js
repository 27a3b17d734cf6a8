// TextEncoder, and a TextDecoder for all the encodings of the standard.
"use strict";

const { decode, encode, isBinary, view } = require("../internal/bytes.js");
const { coded, wrongType } = require("../internal/errors.js");
const { defineInterface, toDictionary } = require("./webidl.js");

const { decoder } = require("../internal/native.js").group("codec");

class TextEncoder {
  #encoding = "utf-8";

  get encoding() {
    return this.#encoding;
  }

  encode(text = "") {
    return encode(text, this.#encoding);
  }

  /** @param {string} text @param {Uint8Array} destination */
  encodeInto(text, destination) {
    if (typeof text !== "string") throw wrongType("src", "of type string", text);
    if (destination?.[Symbol.toStringTag] !== "Uint8Array") throw wrongType("dest", "an instance of Uint8Array", destination);
    const bytes = encode(text.slice(0, destination.length + 1), "utf8");
    let written = Math.min(bytes.length, destination.length);
    // Back to the start of a character.
    while ((bytes[written] & 0xc0) === 0x80) written--;
    if (written > 0) destination.set(bytes.subarray(0, written));
    return { read: decode(bytes.subarray(0, written), "utf8").length, written };
  }
}

class TextDecoder {
  #encoding;
  #decode;
  #isFatal;
  #keepsBom;

  /** @param {unknown} label @param {unknown} [options] */
  constructor(label = "utf-8", options = undefined) {
    const name = `${label}`;
    const { fatal, ignoreBOM } = toDictionary(options);
    this.#isFatal = Boolean(fatal);
    this.#keepsBom = Boolean(ignoreBOM);
    const found = decoder(name.toWellFormed(), this.#isFatal, this.#keepsBom);
    if (!found) throw coded(RangeError, "ERR_ENCODING_NOT_SUPPORTED", `The "${name}" encoding is not supported`);
    this.#encoding = found[0];
    this.#decode = found[1];
  }

  get encoding() {
    return this.#encoding;
  }

  get fatal() {
    return this.#isFatal;
  }

  get ignoreBOM() {
    return this.#keepsBom;
  }

  /** @param {any} input @param {unknown} [options] */
  decode(input = new Uint8Array(), options = undefined) {
    const isLast = !toDictionary(options).stream;
    // A detached buffer is empty, but cannot be viewed.
    const text = this.#decode(isBinary(input) && input.byteLength === 0 ? new Uint8Array() : view(input, "input"), isLast);
    if (text === undefined) throw coded(TypeError, "ERR_ENCODING_INVALID_ENCODED_DATA", `The encoded data was not valid for encoding ${this.#encoding}`);
    return text;
  }
}

defineInterface(TextEncoder, { shown: ["encoding"] });
defineInterface(TextDecoder, { shown: ["encoding", "fatal", "ignoreBOM"] });

module.exports = { TextDecoder, TextEncoder };
