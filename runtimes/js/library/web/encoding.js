// TextEncoder, and a TextDecoder for all the encodings of the standard.
"use strict";

const { decode, encode, view } = require("../internal/bytes.js");
const { coded } = require("../internal/errors.js");

const { decoder } = require("../internal/native.js").group("codec");

class TextEncoder {
  get encoding() {
    return "utf-8";
  }

  encode(text = "") {
    return encode(text, "utf8");
  }

  /** @param {string} text @param {Uint8Array} destination */
  encodeInto(text, destination) {
    const bytes = encode(text.slice(0, destination.length + 1), "utf8");
    let written = Math.min(bytes.length, destination.length);
    // Back to the start of a character.
    while ((bytes[written] & 0xc0) === 0x80) written--;
    destination.set(bytes.subarray(0, written));
    return { read: decode(bytes.subarray(0, written), "utf8").length, written };
  }

  get [Symbol.toStringTag]() {
    return "TextEncoder";
  }
}

class TextDecoder {
  #decode;

  /** @param {string} label @param {{ fatal?: boolean, ignoreBOM?: boolean }} [options] */
  constructor(label = "utf-8", options = undefined) {
    this.fatal = Boolean(options?.fatal);
    this.ignoreBOM = Boolean(options?.ignoreBOM);
    const found = decoder(String(label), this.fatal, this.ignoreBOM);
    if (!found) throw coded(RangeError, "ERR_ENCODING_NOT_SUPPORTED", `The "${label}" encoding is not supported`);
    this.encoding = found[0];
    this.#decode = found[1];
  }

  /** @param {unknown} input @param {{ stream?: boolean }} [options] */
  decode(input = new Uint8Array(), options = undefined) {
    const text = this.#decode(view(input, "input"), !options?.stream);
    if (text === undefined) throw coded(TypeError, "ERR_ENCODING_INVALID_ENCODED_DATA", `The encoded data was not valid for encoding ${this.encoding}`);
    return text;
  }

  get [Symbol.toStringTag]() {
    return "TextDecoder";
  }
}

module.exports = { TextDecoder, TextEncoder };
