// Node's crypto: hashes, HMAC, key derivation and random numbers. Public keys, certificates and ciphers load on first use.
"use strict";

const deferred = require("../crypto/deferred.js");
const { KeyObject, secretOf, toKeyObject } = require("../crypto/key-object.js");
const { inheritStreamLazily, streamOptions } = require("../crypto/lazy-stream.js");
const { toBuffer, toBytes, view } = require("../internal/bytes.js");
const { coded, integer, outOfRange, wrongType, wrongValue } = require("../internal/errors.js");
const web = require("../web/crypto.js");

const primitives = require("../internal/native.js").group("crypto");

const MAX_RANDOM_RANGE = 2 ** 48;
const SCRYPT_MEMORY = 32 * 2 ** 20;

/** A hash takes an encoding that it does not know for none. @param {unknown} encoding */
const known = (encoding) => (encoding === "hex" || encoding === "base64" || encoding === "utf8" || (encoding && Buffer.isEncoding(String(encoding))) ? encoding : undefined);

class Hash {
  /** @type {import("../internal/native.js").Hasher | undefined} */
  #hasher;

  /** A stream's sum, which `digest` may still ask for. @type {Uint8Array | undefined} */
  #streamed;

  /** @param {import("../internal/native.js").Hasher} hasher @param {unknown} [options] */
  constructor(hasher, options) {
    if (options) streamOptions.set(this, options);
    this.#hasher = hasher;
  }

  get #unfinished() {
    if (!this.#hasher) throw coded(Error, "ERR_CRYPTO_HASH_FINALIZED", "Digest already called");
    return this.#hasher;
  }

  /** @param {unknown} data @param {string} [encoding] */
  update(data, encoding) {
    if (encoding === "hex" && typeof data === "string" && data.length % 2) throw wrongValue("encoding", encoding);
    this.#unfinished("add", typeof data === "string" && !encoding ? data : toBytes(data, known(encoding)));
    return this;
  }

  /** @param {string} [encoding] @returns {any} */
  digest(encoding) {
    // Node refuses a hash's second digest, but gives an empty one for an HMAC.
    const sum = this.#streamed ?? (!this.#hasher && this instanceof Hmac ? new Uint8Array() : this.#unfinished("sum", ""));
    this.#hasher = this.#streamed = undefined;
    return toBuffer(sum, known(encoding));
  }

  /** @param {unknown} chunk @param {string} encoding @param {Function} done */
  _transform(chunk, encoding, done) {
    this.update(chunk, encoding);
    done();
  }

  /** @param {Function} done */
  _flush(done) {
    this.#streamed = this.#unfinished("sum", "");
    done(null, toBuffer(this.#streamed.slice()));
  }

  /** @param {unknown} [options] */
  copy(options) {
    return new Hash(this.#unfinished("copy", ""), options);
  }
}

class Hmac extends Hash {}

inheritStreamLazily(Hash, "Transform");

/**
 * Node's form of a function that takes a callback last.
 * @param {(...values: any[]) => unknown} work
 */
const withCallback = (work) => (/** @type {any[]} */ ...values) => {
  const callback = values.pop();
  if (typeof callback !== "function") throw wrongType("callback", "of type function", callback);
  process.nextTick(callback, null, work(...values));
};

/** @param {(...values: any[]) => unknown} work */
const withOptionalCallback = (work) => (/** @type {any[]} */ ...values) => (typeof values.at(-1) === "function" ? withCallback(work) : work)(...values);

/** @param {number} size */
function randomBytes(size) {
  if (typeof size !== "number") throw wrongType("size", "of type number", size);
  if (!(size >= 0 && size < 2 ** 31)) throw outOfRange(`The value of "size" is out of range. Received ${size}`);
  return toBuffer(primitives.random(Math.trunc(size)));
}

/** @param {any} target @param {number} [size] */
function randomFillSync(target, offset = 0, size = undefined) {
  const [bytes, unit] = [view(target, "buffer"), target.BYTES_PER_ELEMENT ?? 1];
  const start = integer("offset", offset * unit, 0, bytes.length);
  bytes.set(randomBytes(size === undefined ? bytes.length - start : integer("size", size * unit, 0, bytes.length - start)), start);
  return target;
}

/** @param {number} min @param {number} [max] */
function randomInt(min, max) {
  if (max === undefined) [min, max] = [0, min];
  const range = max - min;
  if (![min, max].every(Number.isSafeInteger)) throw wrongType(Number.isSafeInteger(min) ? "max" : "min", "a safe integer", Number.isSafeInteger(min) ? max : min);
  if (range <= 0 || range >= MAX_RANDOM_RANGE) throw outOfRange(`The range from ${min} to ${max} is out of range`);
  for (;;) {
    const drawn = primitives.random(6).reduce((sum, byte) => sum * 256 + byte, 0);
    // Reject draws from the last, partial multiple of the range, which would bias the result towards low values.
    if (drawn < MAX_RANDOM_RANGE - (MAX_RANDOM_RANGE % range)) return min + (drawn % range);
  }
}

/** @param {unknown} one @param {unknown} other */
function timingSafeEqual(one, other) {
  const [first, second] = [view(one, "buf1"), view(other, "buf2")];
  if (first.length !== second.length) throw coded(RangeError, "ERR_CRYPTO_TIMING_SAFE_EQUAL_LENGTH", "Input buffers must have the same byte length");
  return primitives.equal(first, second);
}

/** @param {unknown} name */
function hashName(name) {
  if (typeof name !== "string") throw wrongType("digest", "of type string", name);
  return name;
}

/** @type {(password: unknown, salt: unknown, iterations: number, length: number, hash: string) => Buffer} */
const pbkdf2Sync = (password, salt, iterations, length, hash) => toBuffer(primitives.pbkdf2(hashName(hash), toBytes(password), toBytes(salt), integer("iterations", iterations, 1), integer("keylen", length)));

/** @type {(hash: string, key: unknown, salt: unknown, info: unknown, length: number) => ArrayBuffer} */
const hkdfSync = (hash, key, salt, info, length) => primitives.hkdf(hashName(hash), secretOf(key), toBytes(salt), toBytes(info), integer("length", length)).buffer;

/** @param {unknown} password @param {unknown} salt @param {number} length @param {Record<string, number>} options */
function scryptSync(password, salt, length, { cost, blockSize, parallelization, N = cost, r = blockSize, p = parallelization, maxmem } = {}) {
  if (N !== (cost ?? N) || r !== (blockSize ?? r) || p !== (parallelization ?? p)) {
    throw coded(Error, "ERR_CRYPTO_SCRYPT_INVALID_PARAMETER", "Invalid scrypt parameter: give only one of N and cost, of r and blockSize, and of p and parallelization");
  }
  // Zero stands for the default.
  [N, r, p] = [integer("N", N || 16384), integer("r", r || 8), integer("p", p || 1)];
  if (N < 2 || N & (N - 1) || 128 * r * (N + p + 2) > (maxmem || SCRYPT_MEMORY)) {
    throw coded(RangeError, "ERR_CRYPTO_INVALID_SCRYPT_PARAMS", "Invalid scrypt params: N must be a power of two, and 128 * N * r must be less than maxmem");
  }
  return toBuffer(primitives.scrypt(toBytes(password), toBytes(salt), N, r, p, integer("keylen", length)));
}

/** @param {string} type @param {{ length: number }} options */
function generateKeySync(type, { length }) {
  if (type !== "hmac" && type !== "aes") throw wrongValue("type", type);
  if (type === "aes" && ![128, 192, 256].includes(length)) throw wrongValue("options.length", length);
  return toKeyObject(primitives.random(integer("options.length", length, 8) >> 3));
}

/** @param {string} algorithm @param {{ outputLength?: number }} [options] */
function createHash(algorithm, options) {
  const hasher = primitives.hasher(hashName(algorithm), undefined);
  if (options?.outputLength !== undefined && options.outputLength !== hasher("sum", "").length) {
    throw coded(Error, "ERR_OSSL_EVP_NOT_XOF_OR_INVALID_LENGTH", `The output of ${algorithm} has a fixed length`);
  }
  return new Hash(hasher, options);
}

const generation = deferred(() => require("../crypto/key-generation.js"), ["generateKeyPair", "generateKeyPairSync", "getCurves"]);
generation.generateKeyPair[Symbol.for("nodejs.util.promisify.custom")] = async (/** @type {unknown[]} */ ...values) => generation.generateKeyPairSync(...values);

module.exports = {
  ...generation,
  ...deferred(() => require("../crypto/agreement.js"), ["ECDH", "createECDH", "diffieHellman"]),
  ...deferred(() => require("../crypto/cipher-names.js"), ["getCipherInfo", "getCiphers"]),
  ...deferred(() => require("../crypto/ciphers.js"), ["Cipheriv", "Decipheriv", "createCipheriv", "createDecipheriv"]),
  ...deferred(() => require("../crypto/key-input.js"), ["createPrivateKey", "createPublicKey"]),
  ...deferred(() => require("../crypto/rsa.js"), ["privateDecrypt", "privateEncrypt", "publicDecrypt", "publicEncrypt"]),
  ...deferred(() => require("../crypto/signatures.js"), ["Sign", "Verify", "createSign", "createVerify", "sign", "verify"]),
  ...deferred(() => require("../crypto/x509.js"), ["X509Certificate"]),
  Hash,
  Hmac,
  KeyObject,
  createHash,
  /** @type {(algorithm: string, key: unknown, options?: { encoding?: string }) => Hash} */
  createHmac: (algorithm, key, options) => new Hmac(primitives.hasher(hashName(algorithm), secretOf(key, options?.encoding)), options),
  /** @type {(key: unknown, encoding?: string) => object} */
  createSecretKey: (key, encoding) => toKeyObject(toBytes(key, encoding, "key").slice()),
  generateKey: withCallback(generateKeySync),
  generateKeySync,
  getFips: () => 0,
  getHashes: primitives.hashes,
  getRandomValues: web.crypto.getRandomValues,
  /** @type {(algorithm: string, data: unknown, encoding?: string) => unknown} */
  hash: (algorithm, data, encoding = "hex") => createHash(algorithm).update(data).digest(encoding),
  hkdf: withCallback(hkdfSync),
  hkdfSync,
  pbkdf2: withCallback(pbkdf2Sync),
  pbkdf2Sync,
  prng: withOptionalCallback(randomBytes),
  pseudoRandomBytes: withOptionalCallback(randomBytes),
  randomBytes: withOptionalCallback(randomBytes),
  randomFill: withCallback(randomFillSync),
  randomFillSync,
  randomInt: withOptionalCallback(randomInt),
  randomUUID: web.crypto.randomUUID,
  rng: withOptionalCallback(randomBytes),
  scrypt: withCallback(scryptSync),
  scryptSync,
  subtle: web.crypto.subtle,
  timingSafeEqual,
  webcrypto: web.crypto,
};
