// zlib's and Brotli's constants, and the names of zlib's results.
"use strict";

// The package's values have been through JSON, which has no Infinity.
/** @type {Record<string, number>} */
const constants = Object.freeze(Object.assign(Object.create(null), require("unenv/node/internal/zlib/constants"), { Z_MAX_CHUNK: Infinity }));

const RESULTS = ["Z_OK", "Z_STREAM_END", "Z_NEED_DICT", "Z_ERRNO", "Z_STREAM_ERROR", "Z_DATA_ERROR", "Z_MEM_ERROR", "Z_BUF_ERROR", "Z_VERSION_ERROR"];
/** Numbers by name, and names by number. @type {Record<string, any>} */
const codes = Object.freeze(Object.fromEntries([...RESULTS.map((name) => [name, constants[name]]), ...RESULTS.map((name) => [constants[name], name])]));

module.exports = { codes, constants };
