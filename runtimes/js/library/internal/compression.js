// A compressor or decompressor that takes chunks, for fetch, the body parser and the compression streams.
"use strict";

const Engine = require("../zlib/engine.js");

const NO_FLUSH = 0;
const BROTLI_QUALITY = 1;

class Codec extends Engine {
  /**
   * With a level it compresses.
   * @param {import("../zlib/engine.js").Format} format
   * @param {number} [level]
   */
  constructor(format, level) {
    super(format, level !== undefined, { level, params: format === "brotli" && level !== undefined ? [[BROTLI_QUALITY, level]] : undefined });
  }

  /** @param {Uint8Array} input */
  push(input) {
    return this.pieces(input, NO_FLUSH);
  }

  end() {
    return this.pieces(new Uint8Array(), this.finish);
  }
}

module.exports = Codec;
