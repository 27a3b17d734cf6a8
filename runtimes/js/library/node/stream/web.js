// Web streams, from npm, and the transforms that the standards build on them.
"use strict";

/** @type {any} */
const streams = require("web-streams-polyfill");

const DEFAULT_LEVEL = 6;

for (const Stream of [streams.ReadableStream, streams.WritableStream]) require("../../web/stream-state.js")(Stream);

// The package takes only objects, while Node takes a string too.
const fromObject = streams.ReadableStream.from;
streams.ReadableStream.from = (/** @type {unknown} */ source) => fromObject(typeof source === "string" ? Object(source) : source);

class Transforming {
  #stream;

  /**
   * Each function gives the chunks to pass on.
   * @param {(chunk: any) => Iterable<{ length: number }>} push
   * @param {() => Iterable<{ length: number }>} end
   */
  constructor(push, end) {
    /** @type {(chunks: Iterable<{ length: number }>, controller: any) => void} */
    const pass = (chunks, controller) => {
      for (const chunk of chunks) if (chunk.length > 0) controller.enqueue(chunk);
    };
    this.#stream = new streams.TransformStream({
      transform: (/** @type {unknown} */ chunk, /** @type {unknown} */ controller) => pass(push(chunk), controller),
      flush: (/** @type {unknown} */ controller) => pass(end(), controller),
    });
  }

  get readable() {
    return this.#stream.readable;
  }

  get writable() {
    return this.#stream.writable;
  }
}

class TextEncoderStream extends Transforming {
  encoding = "utf-8";

  constructor() {
    const encoder = new TextEncoder();
    // A chunk may end in the middle of a surrogate pair.
    let held = "";
    super(
      (chunk) => {
        const text = held + chunk;
        held = /[\ud800-\udbff]/.test(text.slice(-1)) ? text.slice(-1) : "";
        return [encoder.encode(text.slice(0, text.length - held.length))];
      },
      () => [encoder.encode(held)],
    );
  }
}

class TextDecoderStream extends Transforming {
  /** @param {string} [label] @param {{ fatal?: boolean, ignoreBOM?: boolean }} [options] */
  constructor(label, options) {
    const decoder = new TextDecoder(label, options);
    super(
      (chunk) => [decoder.decode(chunk, { stream: true })],
      () => [decoder.decode()],
    );
    Object.assign(this, { encoding: decoder.encoding, fatal: decoder.fatal, ignoreBOM: decoder.ignoreBOM });
  }
}

/**
 * @param {any} format
 * @param {number} [level]
 * @returns {ConstructorParameters<typeof Transforming>}
 */
function coding(format, level) {
  if (!["gzip", "deflate", "deflate-raw"].includes(format)) throw new TypeError(`The format ${format} is not gzip, deflate or deflate-raw`);
  const codec = new (require("../../internal/compression.js"))(format, level);
  return [(chunk) => codec.push(require("../../internal/bytes.js").toBytes(chunk)), () => codec.end()];
}

class CompressionStream extends Transforming {
  /** @param {string} format */
  constructor(format) {
    super(...coding(format, DEFAULT_LEVEL));
  }
}

class DecompressionStream extends Transforming {
  /** @param {string} format */
  constructor(format) {
    super(...coding(format));
  }
}

module.exports = { ...streams, CompressionStream, DecompressionStream, TextDecoderStream, TextEncoderStream };
