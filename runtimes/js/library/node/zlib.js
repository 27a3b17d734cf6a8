// Node's zlib. The functions for a whole input need no streams, so those load only when a class is used.
"use strict";

const { isBinary, toBytes } = require("../internal/bytes.js");
const { checkType, integer, wrongType } = require("../internal/errors.js");
const { codes, constants } = require("../zlib/constants.js");
const { convert, start } = require("../zlib/options.js");

/** @typedef {import("../zlib/options.js").Kind} Kind */

/** @type {Kind[]} */
const KINDS = [
  ["Gzip", "gzip", true],
  ["Gunzip", "gzip", false],
  ["Deflate", "deflate", true],
  ["Inflate", "deflate", false],
  ["DeflateRaw", "deflate-raw", true],
  ["InflateRaw", "deflate-raw", false],
  ["Unzip", "unzip", false],
  ["BrotliCompress", "brotli", true],
  ["BrotliDecompress", "brotli", false],
];

/** @type {Record<string, any>} */
const classes = {};
/** @param {Kind} kind */
const classOf = (kind) => (classes[kind[0]] ??= require("../zlib/streams.js")(kind));

/**
 * Checks the arguments, and returns a function that does the work.
 * @param {Kind} kind
 * @param {unknown} data
 * @param {any} options
 */
function prepare(kind, data, options) {
  const { engine, finishFlush, maxOutputLength } = start(kind, options);
  if (typeof data !== "string" && !isBinary(data)) throw wrongType("buffer", "of type string or an instance of Buffer, TypedArray, DataView, or ArrayBuffer", data);
  return () => {
    const buffer = convert(engine, toBytes(data), finishFlush, maxOutputLength);
    return options?.info ? { buffer, engine: Object.assign(new (classOf(kind))(options), { bytesWritten: engine.bytesRead }) } : buffer;
  };
}

/** @param {any} data */
exports.crc32 = function crc32(data, value = 0) {
  if (typeof data !== "string" && !ArrayBuffer.isView(data)) throw wrongType("data", "of type string or an instance of Buffer, TypedArray, or DataView", data);
  return require("../internal/native.js").group("zlib").crc32(toBytes(data), integer("value", value, 0, 2 ** 32 - 1));
};

for (const kind of KINDS) {
  const name = kind[0][0].toLowerCase() + kind[0].slice(1);
  require("../internal/lazy-members.js")(exports, { [kind[0]]: () => classOf(kind) });
  Object.assign(exports, {
    [`create${kind[0]}`]: function (/** @type {unknown} */ options) {
      return new (classOf(kind))(options);
    },
    [`${name}Sync`]: (/** @type {unknown} */ data, /** @type {unknown} */ options) => prepare(kind, data, options)(),
    /** @param {unknown} data @param {any} options @param {Function} callback */
    [name](data, options, callback) {
      if (typeof options === "function") [options, callback] = [undefined, options];
      const work = prepare(kind, data ?? "", options);
      checkType("callback", callback, "function");
      process.nextTick(() => {
        let result;
        try {
          result = work();
        } catch (error) {
          return callback(error);
        }
        callback(null, result);
      });
    },
  });
}

Object.defineProperties(exports, { codes: { value: codes, enumerable: true }, constants: { value: constants, enumerable: true } });
