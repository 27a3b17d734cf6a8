// Node's zlib. Brotli can be read, but not written.
"use strict";

const { concat, toBuffer, toBytes } = require("../internal/bytes.js");
const Codec = require("../internal/compression.js");
const { coded } = require("../internal/errors.js");

/** @typedef {{ level?: number, flush?: number, finishFlush?: number, maxOutputLength?: number, dictionary?: unknown }} Options */

const DEFAULT_LEVEL = 6;
const [FULL_FLUSH, FINISH, BROTLI_FINISH] = [3, 4, 2];
/** Each class with its format, and whether it compresses. @type {[string, ConstructorParameters<typeof Codec>[0], boolean][]} */
const KINDS = [
  ["Gzip", "gzip", true],
  ["Gunzip", "gzip", false],
  ["Deflate", "deflate", true],
  ["Inflate", "deflate", false],
  ["DeflateRaw", "deflate-raw", true],
  ["InflateRaw", "deflate-raw", false],
  ["Unzip", "unzip", false],
  ["BrotliDecompress", "brotli", false],
];

/**
 * @param {(typeof KINDS)[number]} kind
 * @param {Options} options
 */
function start([, format, compresses], { level = -1, finishFlush, dictionary }) {
  if (dictionary) throw require("../internal/errors.js").unsupported("zlib's dictionary option");
  const codec = new Codec(format, compresses ? (level < 0 ? DEFAULT_LEVEL : level) : undefined);
  const mayBeCut = finishFlush !== undefined && finishFlush !== (format === "brotli" ? BROTLI_FINISH : FINISH);
  return { codec, end: () => codec.end(mayBeCut) };
}

/**
 * @param {(typeof KINDS)[number]} kind
 * @param {unknown} data
 * @param {Options} options
 */
function convert(kind, data, options = {}) {
  const { codec, end } = start(kind, options);
  const { maxOutputLength = Infinity } = options;
  let length = 0;
  const chunks = [() => codec.push(toBytes(data, undefined, "buffer")), end].values().flatMap((step) => step());
  const bounded = chunks.map((chunk) => {
    if ((length += chunk.length) > maxOutputLength) throw coded(RangeError, "ERR_BUFFER_TOO_LARGE", `Cannot create a Buffer larger than ${maxOutputLength} bytes`);
    return chunk;
  });
  return toBuffer(concat([...bounded]));
}

/** @param {(typeof KINDS)[number]} kind */
function streamClass(kind) {
  const { Transform } = /** @type {any} */ (require("./stream.js"));
  return class extends Transform {
    #started;
    #flush;
    /** The empty chunks that stand for a flush, each with its kind. @type {WeakMap<object, number>} */
    #flushes = new WeakMap();
    bytesWritten = 0;

    /** @param {Options} [options] */
    constructor(options = {}) {
      super({ ...options, flush: undefined });
      this.#started = start(kind, options);
      this.#flush = options.flush;
    }

    /** @param {Iterable<Uint8Array>} chunks @param {Function} done */
    #pass(chunks, done) {
      try {
        for (const chunk of chunks) this.push(toBuffer(chunk));
      } catch (error) {
        return done(error);
      }
      done();
    }

    /** @param {Uint8Array} chunk @param {string} _ @param {Function} done */
    _transform(chunk, _, done) {
      this.bytesWritten += chunk.length;
      this.#pass(this.#started.codec.push(chunk, this.#flushes.get(chunk) ?? this.#flush), done);
    }

    /** @param {Function} done */
    _flush(done) {
      this.#pass(this.#started.end(), done);
    }

    /** @param {any} [how] @param {Function} [callback] */
    flush(how, callback = typeof how === "function" ? how : undefined) {
      const marker = Buffer.alloc(0);
      this.#flushes.set(marker, typeof how === "number" ? how : FULL_FLUSH);
      if (!this.writableEnded) this.write(marker, callback);
      else if (callback) process.nextTick(callback);
    }

    /** @param {Function} [callback] */
    close(callback) {
      if (callback) this.once("close", callback);
      this.destroy();
    }
  };
}

exports.crc32 = (/** @type {unknown} */ data, start = 0) => require("../internal/native.js").group("zlib").crc32(toBytes(data), start);

for (const kind of KINDS) {
  const name = kind[0][0].toLowerCase() + kind[0].slice(1);
  /** @type {any} */
  let Stream;
  Object.defineProperty(exports, kind[0], { enumerable: true, configurable: true, get: () => (Stream ??= streamClass(kind)) });
  Object.assign(exports, {
    [`create${kind[0]}`]: (/** @type {Options} */ options) => new (Stream ??= streamClass(kind))(options),
    [`${name}Sync`]: (/** @type {unknown} */ data, /** @type {Options} */ options) => convert(kind, data, options),
    /** @param {unknown} data @param {any} options @param {Function} callback */
    [name](data, options, callback = options) {
      try {
        process.nextTick(callback, null, convert(kind, data, callback === options ? {} : options));
      } catch (error) {
        process.nextTick(callback, error);
      }
    },
  });
}
