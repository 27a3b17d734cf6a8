// One compressor or decompressor of any format, with Node's errors and its rules for what follows a stream's end.
"use strict";

const native = require("../internal/native.js").group("zlib");

const [STREAM_END, NEED_DICT, BUF_ERROR] = [1, 2, -5];
const [FINISH, BROTLI_FINISH] = [4, 2];
const GZIP_MAGIC = 0x1f;
/** The first byte of a Brotli stream whose window may be up to 1 GiB, the parameter that allows one, and the error without it. */
const [LARGE_WINDOW_MARK, ALLOWS_LARGE_WINDOW, BAD_WINDOW] = [0x11, 1, -13];
const NOTHING = new Uint8Array();
/** The sizes of the first and the largest piece of output. The limit lets a small input that inflates hugely still stream. */
const [FIRST_PIECE_BYTES, PIECE_BYTES] = [16 * 1024, 256 * 1024];

/**
 * `unzip` reads gzip or deflate, and `any-deflate` reads deflate with or without its header.
 * @typedef {"gzip" | "deflate" | "deflate-raw" | "brotli" | "unzip" | "any-deflate"} Format
 * @typedef {{ windowBits?: number, level?: number, memLevel?: number, strategy?: number, dictionary?: Uint8Array, params?: [number, number][] }} Settings
 */

/** @type {(message: string, errno: number, code?: string) => Error} */
const failure = (message, errno, code = require("./constants.js").codes[errno]) => Object.assign(new Error(message), { errno, code });

class Engine {
  #format;
  #compresses;
  /** @type {import("../internal/native.js").Compression | undefined} */
  #stream;
  #isGzip = false;
  hasEnded = false;
  /** How much input it has used, which leaves out what follows the end. */
  bytesRead = 0;

  /** @param {Format} format @param {boolean} compresses @param {Settings} settings */
  constructor(format, compresses, settings) {
    this.#format = format;
    this.#compresses = compresses;
    this.settings = settings;
    /** The kind of flush that ends the stream. */
    this.finish = format === "brotli" ? BROTLI_FINISH : FINISH;
    // Only starting shows whether Brotli's parameters are valid.
    if (compresses && settings.params?.length) this.#stream = this.#start(0);
  }

  /** @param {number} firstByte */
  #start(firstByte) {
    let format = this.#format;
    const { windowBits, level = -1, memLevel = 8, strategy = 0, dictionary = NOTHING, params = [] } = this.settings;
    if (format === "brotli") {
      // The native decoder accepts any window, so a few bytes could make it take all the memory.
      const isTooLarge = !this.#compresses && firstByte === LARGE_WINDOW_MARK && !params.some(([key, value]) => key === ALLOWS_LARGE_WINDOW && value);
      if (isTooLarge) this.#check(BAD_WINDOW, "ERROR_FORMAT_WINDOW_BITS");
      const stream = this.#compresses ? native.brotliEncoder(params) : native.brotliDecoder();
      if (stream) return stream;
      throw require("../internal/errors.js").coded(Error, "ERR_ZLIB_INITIALIZATION_FAILED", "Initialization failed");
    }
    if (format === "unzip") format = firstByte === GZIP_MAGIC ? "gzip" : "deflate";
    if (format === "any-deflate") format = (firstByte & 0x0f) === 8 ? "deflate" : "deflate-raw";
    this.#isGzip = format === "gzip";
    // zlib cannot compress with a window of 8 bits, and takes 9 for it.
    const size = Math.max(windowBits || 15, this.#compresses ? 9 : 8);
    const bits = this.#isGzip ? size + 16 : format === "deflate" ? size : -size;
    const words = this.#isGzip ? NOTHING : dictionary;
    return this.#compresses ? native.deflater(bits, level, memLevel, strategy, words) : native.inflater(bits, words);
  }

  /** Frees the stream's memory. The next input starts a new one. */
  reset() {
    this.#stream = undefined;
    this.hasEnded = false;
  }

  /** Flush the stream first. @param {number} level @param {number} strategy */
  tune(level, strategy) {
    const isDeflating = this.#stream && this.#compresses && !this.hasEnded;
    if (isDeflating && strategy !== this.settings.strategy) require("../internal/errors.js").warnOnce("A strategy that is given to zlib's params", "applies only after reset(); give it to the constructor instead");
    if (isDeflating) this.#stream?.setLevel(level);
    this.settings = { ...this.settings, level, strategy };
  }

  /**
   * Works until the output is full, or the input is used up or is past the end.
   * @param {number} flush
   * @param {Uint8Array} input
   * @param {Uint8Array} output
   */
  step(flush, input, output) {
    let [read, written] = [0, 0];
    do {
      // Several gzip members may follow each other, and then zeros. In other formats, what follows the end is ignored.
      if (this.hasEnded && !(this.#isGzip && !this.#compresses && input[read])) break;
      if (this.hasEnded) this.#stream = native.inflater(31, NOTHING);
      if (!this.#stream && !this.#compresses && input.length === 0) break;
      const [used, made, code, message] = (this.#stream ??= this.#start(input[0])).step(flush, read ? input.subarray(read) : input, written ? output.subarray(written) : output);
      read += used;
      written += made;
      this.bytesRead += used;
      this.hasEnded = code === STREAM_END;
      this.#check(code, message);
    } while (this.hasEnded && written < output.length);
    if (flush === this.finish && !this.hasEnded && written < output.length) throw failure("unexpected end of file", BUF_ERROR);
    return [read, written];
  }

  /** @param {number} code @param {string | undefined} message */
  #check(code, message) {
    if (code === 0 || code === STREAM_END) return;
    if (this.#format === "brotli") throw this.#compresses ? failure("Compression failed", -1, "ERR_BROTLI_COMPRESSION_FAILED") : failure("Decompression failed", code, `ERR__${message?.replace(/^.*?(?=ERROR_)/, "")}`);
    if (code === NEED_DICT) throw failure(this.settings.dictionary?.length ? "Bad dictionary" : "Missing dictionary", code);
    if (code !== BUF_ERROR) throw failure(message ?? "zlib error", code);
  }

  /**
   * Yields all the output, in pieces of a bounded size.
   * @param {Uint8Array} input
   * @param {number} flush
   */
  *pieces(input, flush) {
    for (let size = FIRST_PIECE_BYTES, isFull = true; isFull; size = Math.min(size * 4, PIECE_BYTES)) {
      const output = new Uint8Array(size);
      const [read, written] = this.step(flush, input, output);
      [input, isFull] = [input.subarray(read), written === size];
      if (written > 0) yield isFull ? output : output.slice(0, written);
    }
  }
}

module.exports = Engine;
