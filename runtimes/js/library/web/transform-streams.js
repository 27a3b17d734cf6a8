// The transforms that the Encoding and Compression standards build on web streams.
"use strict";

const { toBytes } = require("../internal/bytes.js");
const { TextDecoder, TextEncoder } = require("./encoding.js");
const { defineInterface, toEnum } = require("./webidl.js");

const { TransformStream } = /** @type {any} */ (require("./streams.js"));

const DEFAULT_LEVEL = 6;

/** @typedef {Iterable<{ length: number }>} Chunks */

/**
 * Each function gives the chunks to pass on.
 * @param {(chunk: any) => Chunks} push
 * @param {() => Chunks} end
 */
function transforming(push, end) {
  /** @type {(chunks: Chunks, controller: any) => void} */
  const pass = (chunks, controller) => {
    for (const chunk of chunks) if (chunk.length > 0) controller.enqueue(chunk);
  };
  return new TransformStream({
    transform: (/** @type {unknown} */ chunk, /** @type {unknown} */ controller) => pass(push(chunk), controller),
    flush: (/** @type {unknown} */ controller) => pass(end(), controller),
  });
}

class TextEncoderStream {
  #encoder = new TextEncoder();
  /** A chunk may end in the middle of a surrogate pair. */
  #held = "";
  #stream = transforming(
    (chunk) => {
      const text = `${this.#held}${chunk}`;
      this.#held = /[\ud800-\udbff]/.test(text.slice(-1)) ? text.slice(-1) : "";
      return [this.#encoder.encode(text.slice(0, text.length - this.#held.length))];
    },
    () => [this.#encoder.encode(this.#held)],
  );

  get encoding() {
    return this.#encoder.encoding;
  }

  get readable() {
    return this.#stream.readable;
  }

  get writable() {
    return this.#stream.writable;
  }
}

class TextDecoderStream {
  #decoder;
  #stream;

  /** @param {unknown} [label] @param {unknown} [options] */
  constructor(label = undefined, options = undefined) {
    const decoder = (this.#decoder = new TextDecoder(label, options));
    this.#stream = transforming(
      (chunk) => [decoder.decode(chunk ?? null, { stream: true })],
      () => [decoder.decode()],
    );
  }

  get encoding() {
    return this.#decoder.encoding;
  }

  get fatal() {
    return this.#decoder.fatal;
  }

  get ignoreBOM() {
    return this.#decoder.ignoreBOM;
  }

  get readable() {
    return this.#stream.readable;
  }

  get writable() {
    return this.#stream.writable;
  }
}

/** The standard wants a TypeError for corrupt data. @param {Chunks} chunks */
function* withTypeErrors(chunks) {
  try {
    yield* chunks;
  } catch (/** @type {any} */ cause) {
    throw Object.assign(new TypeError(cause.message, { cause }), { code: cause.code });
  }
}

/**
 * @param {string} name
 * @param {number} [level] given only to compress
 */
function codingClass(name, level) {
  class CodingStream {
    #stream;

    /** @param {unknown} format */
    constructor(format) {
      /** @type {any} */
      const known = toEnum(format, ["deflate", "deflate-raw", "gzip", "brotli"], name);
      const codec = new (require("../internal/compression.js"))(known, level);
      this.#stream = transforming(
        (chunk) => withTypeErrors(codec.push(toBytes(chunk, undefined, "chunk"))),
        () => withTypeErrors(codec.end()),
      );
    }

    get readable() {
      return this.#stream.readable;
    }

    get writable() {
      return this.#stream.writable;
    }
  }
  return Object.defineProperty(CodingStream, "name", { value: name });
}

module.exports = { CompressionStream: codingClass("CompressionStream", DEFAULT_LEVEL), DecompressionStream: codingClass("DecompressionStream"), TextDecoderStream, TextEncoderStream };

for (const Class of Object.values(module.exports)) defineInterface(Class, { shown: Object.getOwnPropertyNames(Class.prototype).slice(1) });
