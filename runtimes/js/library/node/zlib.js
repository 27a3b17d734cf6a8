// Node's zlib. Brotli can be read, but not written.
"use strict";

const { concat, toBuffer, toBytes } = require("../internal/bytes.js");
const Codec = require("../internal/compression.js");
const { coded, integer, unsupported, wrongType } = require("../internal/errors.js");

/** @typedef {{ level?: number, windowBits?: number, flush?: number, finishFlush?: number, maxOutputLength?: number, dictionary?: any, info?: boolean }} Options */

const DEFAULT_LEVEL = 6;
const WINDOW_BITS = 15;
const [FULL_FLUSH, FINISH, BROTLI_FINISH] = [3, 4, 2];
/** The options that only tune the compressor are checked, and have no effect. */
const RANGES = { level: [-1, 9], memLevel: [1, 9], strategy: [0, 4], flush: [0, 5], finishFlush: [0, 5], chunkSize: [64, Infinity], maxOutputLength: [1, Infinity] };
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
function start([, format, compresses], options) {
  const { level = -1, windowBits = WINDOW_BITS, finishFlush, dictionary } = options;
  if (dictionary?.byteLength !== 0 && dictionary) throw unsupported("zlib's dictionary option");
  for (const [name, [least, most]] of Object.entries(RANGES)) {
    const value = Reflect.get(options, name);
    if (value !== undefined && value !== Infinity && !Number.isNaN(value)) integer(`options.${name}`, typeof value === "number" ? Math.trunc(value) : value, least, most);
  }
  if (!compresses) require("../internal/content-encoding.js").noteDecoded();
  const codec = new Codec(format, compresses ? (level >= 0 ? Math.trunc(level) : DEFAULT_LEVEL) : undefined);
  const mayBeCut = finishFlush !== undefined && finishFlush !== (format === "brotli" ? BROTLI_FINISH : FINISH);
  const push = compresses && integer("options.windowBits", windowBits, 8, WINDOW_BITS) < WINDOW_BITS ? narrowed(codec, windowBits, format === "deflate") : codec.push.bind(codec);
  const end = () => (compresses ? push(new Uint8Array(), finishFlush ?? FINISH) : codec.end(mayBeCut));
  return { codec, end, push };
}

/**
 * The compressor always has the largest window. To suit a reader with a smaller one, it is made to forget its input at
 * intervals, and the header is made to name that window.
 * @param {Codec} codec
 * @param {number} bits
 * @param {boolean} hasHeader
 */
function narrowed(codec, bits, hasHeader) {
  let room = 2 ** bits;
  return function* (/** @type {Uint8Array} */ input, flush = 0) {
    for (let isLast = false; !isLast; ) {
      const piece = input.subarray(0, room);
      [input, isLast] = [input.subarray(room), input.length < room];
      room = isLast ? room - piece.length : 2 ** bits;
      for (const chunk of codec.push(piece, isLast ? flush : FULL_FLUSH)) {
        if (hasHeader) {
          // RFC 1950: the first two bytes, read as one number, must be a multiple of 31.
          const header = ((bits - 8) << 12) | 0x800 | (chunk[1] & 0xe0);
          chunk.set([header >> 8, (header & 0xff) + 31 - (header % 31)]);
        }
        hasHeader = false;
        yield chunk;
      }
    }
  };
}

/** Adds zlib's number to an error of the codec. @param {any} error */
const numbered = (error) => (error.code === "Z_DATA_ERROR" ? Object.assign(error, { errno: -3 }) : error);

/**
 * @param {(typeof KINDS)[number]} kind
 * @param {unknown} data
 * @param {Options} options
 */
function convert(kind, data, options) {
  const [{ codec, push, end }, input] = [start(kind, options), toBytes(data, undefined, "buffer")];
  const { maxOutputLength = Infinity, info } = options;
  const chunks = [];
  let length = 0;
  try {
    for (const chunk of [push(input), end()].values().flatMap((step) => step)) {
      if ((length += chunk.length) > maxOutputLength) throw coded(RangeError, "ERR_BUFFER_TOO_LARGE", `Cannot create a Buffer larger than ${maxOutputLength} bytes`);
      chunks.push(chunk);
    }
  } catch (error) {
    throw numbered(error);
  }
  const buffer = toBuffer(concat(chunks));
  return info ? { buffer, engine: Object.assign(new (Reflect.get(exports, kind[0]))(options), { bytesWritten: codec.bytesRead }) } : buffer;
}

/** @param {(typeof KINDS)[number]} kind */
function streamClass(kind) {
  const { Transform } = /** @type {any} */ (require("./stream.js"));
  class Stream extends Transform {
    #started;
    #options;
    /** The empty chunks that stand for a flush, each with its kind. @type {WeakMap<object, number>} */
    #flushes = new WeakMap();
    bytesWritten = 0;

    /** @param {Options} [options] */
    constructor(options) {
      super({ ...options, flush: undefined, encoding: undefined, objectMode: false, writableObjectMode: false });
      this.#options = options ?? {};
      this.#started = start(kind, this.#options);
    }

    reset() {
      this.#started = start(kind, this.#options);
    }

    params() {
      throw unsupported("Changing the parameters of a zlib stream");
    }

    /** @param {Iterable<Uint8Array>} chunks @param {Function} done */
    #pass(chunks, done) {
      try {
        for (const chunk of chunks) this.push(toBuffer(chunk));
        this.bytesWritten = this.#started.codec.bytesRead;
      } catch (error) {
        return done(numbered(error));
      }
      done();
    }

    /** @param {Uint8Array} chunk @param {string} _ @param {Function} done */
    _transform(chunk, _, done) {
      this.#pass(this.#started.push(chunk, this.#flushes.get(chunk) ?? this.#options.flush), done);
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
  }
  // Node's classes can be called without `new`.
  return new Proxy(Object.defineProperty(Stream, "name", { value: kind[0] }), { apply: (_, __, [options]) => new Stream(options) });
}

exports.crc32 = (/** @type {unknown} */ data, start = 0) => require("../internal/native.js").group("zlib").crc32(toBytes(data), start);

for (const kind of KINDS) {
  const name = kind[0][0].toLowerCase() + kind[0].slice(1);
  /** @type {any} */
  let Stream;
  Object.defineProperty(exports, kind[0], { enumerable: true, configurable: true, get: () => (Stream ??= streamClass(kind)) });
  Object.assign(exports, {
    [`create${kind[0]}`]: (/** @type {Options} */ options) => new (Stream ??= streamClass(kind))(options),
    [`${name}Sync`]: (/** @type {unknown} */ data, /** @type {Options} */ options) => convert(kind, data, options ?? {}),
    /** @param {unknown} data @param {any} options @param {Function} callback */
    [name](data, options, callback) {
      if (typeof options === "function") [options, callback] = [{}, options];
      if (typeof callback !== "function") throw wrongType("callback", "of type function", callback);
      try {
        process.nextTick(callback, null, convert(kind, data, options ?? {}));
      } catch (/** @type {any} */ error) {
        if (error.code === "ERR_INVALID_ARG_TYPE" || error.code === "ERR_OUT_OF_RANGE") throw error;
        process.nextTick(callback, error);
      }
    },
  });
}
