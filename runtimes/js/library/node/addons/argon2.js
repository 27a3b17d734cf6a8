// The binary of the package argon2. The package's JavaScript has the defaults, and reads and writes the hashes' format.
"use strict";

const { asAddon, later } = require("../../internal/addon.js");
const { toBuffer, view } = require("../../internal/bytes.js");
const { unsupported } = require("../../internal/errors.js");
const native = require("../../internal/native.js").group("passwords");

const MOST_DATA_BYTES = 32;
const MOST_LANES = 2 ** 24 - 1;
const VERSIONS = [0x10, 0x13];

/** @typedef {Record<"password" | "salt" | "secret" | "data" | "hashLength" | "m" | "t" | "p" | "version" | "type", any>} Inputs */

/** @param {unknown} bytes */
function copy(bytes) {
  if (!ArrayBuffer.isView(bytes)) throw new Error("Invalid argument");
  return view(bytes).slice();
}

/**
 * Reads the inputs now, and returns the work. Its errors are the addon's, in the addon's order.
 * @param {Inputs} inputs
 */
function prepare(inputs) {
  const [password, salt, secret, data] = [inputs.password, inputs.salt, inputs.secret, inputs.data].map(copy);
  const [length, memory, passes, lanes, version, type] = [inputs.hashLength, inputs.m, inputs.t, inputs.p, inputs.version, inputs.type].map((value) => value >>> 0);
  return () => {
    if (length < 4) throw new Error(length ? "Output is too short" : "Output pointer is NULL");
    if (salt.length < 8) throw new Error("Salt is too short");
    if (memory < 8 || memory < 8 * lanes) throw new Error("Memory cost is too small");
    if (passes < 1) throw new Error("Time cost is too small");
    if (lanes < 1 || lanes > MOST_LANES) throw new Error(lanes ? "Too many lanes" : "Too few lanes");
    if (type > 2) throw new Error("There is no such version of Argon2");
    if (!VERSIONS.includes(version)) throw unsupported(`Version ${version} of Argon2`, "use 0x13 or 0x10");
    if (data.length > MOST_DATA_BYTES) throw unsupported(`argon2's associatedData of more than ${MOST_DATA_BYTES} bytes`, "pass a SHA-256 hash of the data");
    return toBuffer(native.argon2(password, salt, secret, data, [type, version, memory, passes, lanes, length]));
  };
}

/**
 * From version 0.40, the package passes one object and expects a promise. Earlier ones pass all four arguments.
 * @param {any} first
 * @param {unknown} [salt]
 * @param {any} [options]
 * @param {(error: unknown, hash?: unknown) => void} [callback]
 */
function hash(first, salt, options, callback) {
  if (!callback) {
    const work = prepare(first);
    return new Promise((resolve, reject) => later(work, (error, result) => (error ? reject(error) : resolve(result))));
  }
  const { secret = new Uint8Array(), associatedData: data = new Uint8Array(), memoryCost: m, timeCost: t, parallelism: p } = options;
  return later(prepare({ ...options, password: first, salt, secret, data, m, t, p }), callback);
}

module.exports = asAddon({ hash });
