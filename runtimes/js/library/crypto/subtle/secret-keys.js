// Making, reading and writing the keys of HMAC, AES, HKDF and PBKDF2.
"use strict";

const { decode, encode } = require("../../internal/bytes.js");
const { toCryptoKey } = require("../crypto-key.js");
const { checkUsages } = require("./algorithms.js");
const { refusal } = require("./arguments.js");

/** @typedef {import("./algorithms.js").Algorithm} Algorithm */
/** @typedef {Uint8Array<ArrayBuffer>} Secret */

/** An HMAC key is by default one block of its hash. @type {Record<string, number>} */
const BLOCK_BITS = { "SHA-1": 512, "SHA-256": 512, "SHA-384": 1024, "SHA-512": 1024 };
const AES_BITS = [128, 192, 256];
const WRONG_AES_LENGTH = "An AES key must have 128, 192 or 256 bits";

/** The bits in a new key, or null if any number will do. @type {(algorithm: Algorithm) => number | null} */
function lengthOf({ name, hash, length }) {
  if (name.startsWith("AES-") && !AES_BITS.includes(length)) throw refusal("OperationError", WRONG_AES_LENGTH);
  if (name !== "HMAC") return length ?? null;
  if (length === 0) throw refusal("OperationError", "Zero-length key is not supported");
  if (length % 8 > 0) throw refusal("NotSupportedError", "An HMAC key's length must be a multiple of 8");
  return length ?? BLOCK_BITS[hash.name];
}

/** @type {(algorithm: Algorithm, extractable: boolean, usages: string[]) => object} */
function generate(algorithm, extractable, usages) {
  const { name, hash } = algorithm;
  const length = Number(lengthOf(algorithm));
  checkUsages(name, usages, "secret");
  const secret = require("../../internal/native.js").group("crypto").random(length / 8);
  return toCryptoKey(secret, { name, length, ...(hash && { hash }) }, extractable, usages);
}

/** @type {(format: string, data: any, algorithm: Algorithm, usages: string[]) => Secret} */
function read(format, data, { name }, usages) {
  checkUsages(name, usages, "secret");
  if (format === "raw") return data.slice();
  if (format !== "jwk") throw refusal("NotSupportedError", `Unable to import ${name} key with format ${format}; use raw or jwk`);
  if (data.kty !== "oct" || typeof data.k !== "string") throw refusal("DataError", 'The JWK of a secret key needs "k", and the "kty" "oct"');
  return encode(data.k, "base64url");
}

/** Returns the key's `algorithm`, if the secret suits what was asked for. @type {(secret: Secret, algorithm: Algorithm) => Algorithm} */
function describe(secret, { name, hash, length: requested }) {
  const length = secret.length * 8;
  if (name.startsWith("AES-")) {
    if (!AES_BITS.includes(length)) throw refusal("DataError", WRONG_AES_LENGTH);
    return { name, length };
  }
  if (name !== "HMAC") return { name };
  if (length === 0) throw refusal("DataError", "Zero-length key is not supported");
  if ((requested ?? length) !== length) throw refusal("DataError", `Invalid key length: the key has ${length} bits, not ${requested}`);
  return { name, hash, length };
}

/** Returns nothing if the format cannot hold the key. @type {(format: string, secret: Secret) => object | undefined} */
function write(format, secret) {
  if (format === "jwk") return { kty: "oct", k: decode(secret, "base64url") };
  return format === "raw" ? secret.slice().buffer : undefined;
}

module.exports = { describe, generate, lengthOf, read, write };
