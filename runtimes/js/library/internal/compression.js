// A compressor or decompressor that takes chunks, for zlib, fetch and the compression streams.
"use strict";

const { coded } = require("./errors.js");

const { coder } = require("./native.js").group("zlib");

const NO_FLUSH = 0;
const FINISH = 4;
const GZIP_MAGIC = 0x1f;
/** The most input for one step, because each step copies all the input that it is given. */
const INPUT_BYTES = 64 * 1024;

class Codec {
  #format;
  #level;
  /** @type {import("./native.js").Coder | undefined} */
  #step;
  #hasEnded = false;
  /** How much input it has used, which leaves out what follows the end. */
  bytesRead = 0;

  /**
   * With a level it compresses. `unzip` reads gzip or deflate, and `any-deflate` reads deflate with or without its header.
   * @param {"gzip" | "deflate" | "deflate-raw" | "brotli" | "unzip" | "any-deflate"} format
   * @param {number} [level]
   */
  constructor(format, level) {
    this.#format = format;
    this.#level = level;
  }

  /**
   * Yields the output in pieces of a bounded size.
   * @param {Uint8Array} input
   * @param {number} flush
   */
  *push(input, flush = NO_FLUSH) {
    if (this.#level === undefined && input.length === 0) return;
    for (let hasMore = true; hasMore; ) {
      if (this.#hasEnded) {
        // Several gzip members may follow each other, and then zeros. In other formats, what follows the end is ignored.
        if (this.#format !== "gzip" || this.#level !== undefined || !input[0]) return;
        this.#step = undefined;
      }
      this.#step ??= this.#start(input[0]);
      const [output, read, hasEnded, isFull] = this.#step(input.subarray(0, INPUT_BYTES), input.length > INPUT_BYTES ? NO_FLUSH : flush);
      input = input.subarray(read);
      this.bytesRead += read;
      this.#hasEnded = hasEnded;
      hasMore = isFull || input.length > 0;
      if (output.length > 0) yield output;
    }
  }

  /** @param {number} firstByte */
  #start(firstByte) {
    if (this.#format === "unzip") this.#format = firstByte === GZIP_MAGIC ? "gzip" : "deflate";
    if (this.#format === "any-deflate") this.#format = (firstByte & 0x0f) === 8 ? "deflate" : "deflate-raw";
    return coder(this.#format, this.#level);
  }

  /** @param {boolean} mayBeCut */
  *end(mayBeCut = false) {
    yield* this.push(new Uint8Array(), FINISH);
    if (!this.#hasEnded && !mayBeCut) throw Object.assign(coded(Error, "Z_BUF_ERROR", "unexpected end of file"), { errno: -5 });
  }
}

module.exports = Codec;
