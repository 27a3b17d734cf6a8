// Web Crypto, with secret keys only: digests, HMAC, PBKDF2, HKDF, AES-GCM and AES-CBC.
"use strict";

const { decode, encode, view } = require("../internal/bytes.js");

const primitives = require("../internal/native.js").group("crypto");

/** Each hash's block size in bits, which is the default length of an HMAC key. @type {Record<string, number>} */
const HASHES = { "SHA-1": 512, "SHA-256": 512, "SHA-384": 1024, "SHA-512": 1024 };
const CIPHERS = ["AES-GCM", "AES-CBC"];
const DERIVATIONS = ["PBKDF2", "HKDF"];
/** @type {Record<string, string[]>} */
const USAGES = { HMAC: ["sign", "verify"], AES: ["encrypt", "decrypt", "wrapKey", "unwrapKey"], PBKDF2: ["deriveKey", "deriveBits"], HKDF: ["deriveKey", "deriveBits"] };
const MAX_RANDOM_BYTES = 65536;

/** @type {WeakMap<object, Uint8Array<ArrayBuffer>>} */
const secrets = new WeakMap();

/**
 * An algorithm as an object, with its name in capitals.
 * @param {any} algorithm
 * @param {string[]} names
 */
function normalized(algorithm, names) {
  const given = algorithm?.name ?? algorithm;
  const name = String(given).toUpperCase();
  if (!names.includes(name)) throw new DOMException(`${given} is not supported for this in Scission's nodejs environment, which has ${names.join(", ")}`, "NotSupportedError");
  return { ...(typeof algorithm === "object" ? algorithm : {}), name };
}

/** @type {(algorithm: unknown) => string} */
const hashOf = (algorithm) => normalized(algorithm, Object.keys(HASHES)).name;

class CryptoKey {
  type = "secret";

  /**
   * @param {Uint8Array<ArrayBuffer>} secret
   * @param {any} requested
   * @param {unknown} extractable
   * @param {Iterable<string>} usages
   */
  constructor(secret, requested, extractable, usages) {
    const { name, hash } = normalized(requested, ["HMAC", ...CIPHERS, ...DERIVATIONS]);
    const length = secret.length * 8;
    if (name === "HMAC" && length === 0) throw new DOMException("Zero-length key is not supported", "DataError");
    if (CIPHERS.includes(name) && length !== 128 && length !== 256) throw new DOMException("An AES key must have 128 or 256 bits", "DataError");
    if (name === "HMAC" && (requested.length ?? length) !== length) throw new DOMException("Invalid key length", "DataError");
    this.extractable = Boolean(extractable);
    /** @type {any} */
    this.algorithm = name === "HMAC" ? { name, hash: { name: hashOf(hash) }, length } : CIPHERS.includes(name) ? { name, length } : { name };
    this.usages = [...new Set(usages)];
    const allowed = USAGES[name.split("-")[0]];
    if (this.usages.length === 0 || !this.usages.every((usage) => allowed.includes(usage))) throw new DOMException(`The usages of this key must be among ${allowed.join(", ")}`, "SyntaxError");
    secrets.set(this, secret);
  }

  get [Symbol.toStringTag]() {
    return "CryptoKey";
  }
}

/** @param {CryptoKey} key */
function secretOf(key) {
  const secret = secrets.get(key);
  if (!secret) throw new TypeError("The key is not a CryptoKey");
  return secret;
}

/**
 * @param {CryptoKey} key
 * @param {{ name: string }} algorithm
 * @param {string} usage
 */
function secretFor(key, { name }, usage) {
  const secret = secretOf(key);
  if (key.algorithm.name !== name || !key.usages.includes(usage)) throw new DOMException(`Unable to use this key to ${usage}`, "InvalidAccessError");
  return secret;
}

/** @type {(algorithm: unknown, key: CryptoKey, data: unknown, usage: string) => Uint8Array<ArrayBuffer>} */
function mac(algorithm, key, data, usage) {
  const secret = secretFor(key, normalized(algorithm, ["HMAC"]), usage);
  return primitives.hasher(key.algorithm.hash.name, secret)("sum", view(data));
}

/** @type {(algorithm: unknown, key: CryptoKey, data: unknown, usage: string) => ArrayBuffer} */
function cipher(requested, key, data, usage) {
  const algorithm = normalized(requested, CIPHERS);
  const iv = view(algorithm.iv, "iv");
  if ((algorithm.tagLength ?? 128) !== 128 || (iv.length !== 16 && !(iv.length === 12 && algorithm.name === "AES-GCM"))) {
    throw new DOMException("The iv must have 16 bytes, or 12 for AES-GCM, and the tag 128 bits", "OperationError");
  }
  const associated = view(algorithm.additionalData ?? new Uint8Array());
  const result = primitives.aes(algorithm.name, usage === "encrypt", secretFor(key, algorithm, usage), iv, view(data), associated);
  if (!result) throw new DOMException("The operation failed for an operation-specific reason", "OperationError");
  return result.buffer;
}

/** @type {(algorithm: unknown, key: CryptoKey, bits: number, usage: string) => Uint8Array<ArrayBuffer>} */
function derive(requested, key, bits, usage) {
  const algorithm = normalized(requested, DERIVATIONS);
  if (bits % 8 !== 0) throw new DOMException("length must be a multiple of 8", "OperationError");
  if (bits === null || (algorithm.name === "PBKDF2" && !(algorithm.iterations >= 1))) throw new DOMException("length and iterations must be given", "OperationError");
  const [hash, secret, salt] = [hashOf(algorithm.hash), secretFor(key, algorithm, usage), view(algorithm.salt, "salt")];
  if (algorithm.name === "PBKDF2") return primitives.pbkdf2(hash, secret, salt, algorithm.iterations, bits / 8);
  return primitives.hkdf(hash, secret, salt, view(algorithm.info, "info"), bits / 8);
}

/** @param {any} algorithm */
function bitsOf(algorithm) {
  const { name, length, hash } = normalized(algorithm, ["HMAC", ...CIPHERS]);
  return length ?? (name === "HMAC" ? HASHES[hashOf(hash)] : 0);
}

/** @param {CryptoKey} key */
const jwkAlgorithmOf = ({ algorithm: { name, hash, length } }) => (name === "HMAC" ? `HS${hash.name.slice(4)}` : `A${length}${name.slice(4)}`);

/**
 * A JSON Web Key may limit what it is used for.
 * @param {any} jwk
 * @param {CryptoKey} key
 */
function checkLimits(jwk, key) {
  const use = key.algorithm.name === "HMAC" ? "sig" : "enc";
  const allows = { alg: (jwk.alg ?? jwkAlgorithmOf(key)) === jwkAlgorithmOf(key), use: (jwk.use ?? use) === use, ext: jwk.ext !== false || !key.extractable, key_ops: key.usages.every((usage) => jwk.key_ops?.includes(usage) ?? true) };
  const [member] = Object.entries(allows).find(([, isAllowed]) => !isAllowed) ?? [];
  if (member) throw new DOMException(`The JWK's "${member}" does not allow this use of the key`, "DataError");
}

/** @param {string} format */
const unknownFormat = (format) => new DOMException(`Keys in the format ${format} are not supported in Scission's nodejs environment, which has only secret keys`, "NotSupportedError");

class SubtleCrypto {
  /** @param {unknown} algorithm @param {unknown} data */
  async digest(algorithm, data) {
    return primitives.hasher(hashOf(algorithm), undefined)("sum", view(data)).buffer;
  }

  /** @param {unknown} algorithm @param {boolean} extractable @param {string[]} usages */
  async generateKey(algorithm, extractable, usages) {
    return new CryptoKey(primitives.random(bitsOf(algorithm) / 8), algorithm, extractable, usages);
  }

  /** @param {string} format @param {any} data @param {unknown} algorithm @param {boolean} extractable @param {string[]} usages */
  async importKey(format, data, algorithm, extractable, usages) {
    if (format !== "raw" && (format !== "jwk" || data?.kty !== "oct")) throw unknownFormat(data?.kty ? `${format} (${data.kty})` : format);
    const key = new CryptoKey(format === "raw" ? view(data, "keyData").slice() : encode(data.k ?? "", "base64url"), algorithm, extractable, usages);
    if (format === "jwk") checkLimits(data, key);
    return key;
  }

  /** @param {string} format @param {CryptoKey} key */
  async exportKey(format, key) {
    const secret = secretOf(key);
    if (!key.extractable) throw new DOMException("key is not extractable", "InvalidAccessError");
    if (format === "raw") return secret.slice().buffer;
    if (format !== "jwk") throw unknownFormat(format);
    return { key_ops: key.usages, ext: true, kty: "oct", k: decode(secret, "base64url"), alg: jwkAlgorithmOf(key) };
  }

  /** @param {unknown} algorithm @param {CryptoKey} key @param {unknown} data */
  async sign(algorithm, key, data) {
    return mac(algorithm, key, data, "sign").buffer;
  }

  /** @param {unknown} algorithm @param {CryptoKey} key @param {unknown} signature @param {unknown} data */
  async verify(algorithm, key, signature, data) {
    return primitives.equal(mac(algorithm, key, data, "verify"), view(signature, "signature"));
  }

  /** @param {unknown} algorithm @param {CryptoKey} key @param {unknown} data */
  async encrypt(algorithm, key, data) {
    return cipher(algorithm, key, data, "encrypt");
  }

  /** @param {unknown} algorithm @param {CryptoKey} key @param {unknown} data */
  async decrypt(algorithm, key, data) {
    return cipher(algorithm, key, data, "decrypt");
  }

  /** @param {unknown} algorithm @param {CryptoKey} key @param {number} bits */
  async deriveBits(algorithm, key, bits) {
    return derive(algorithm, key, bits, "deriveBits").buffer;
  }

  /** @param {unknown} algorithm @param {CryptoKey} key @param {unknown} derived @param {boolean} extractable @param {string[]} usages */
  async deriveKey(algorithm, key, derived, extractable, usages) {
    return new CryptoKey(derive(algorithm, key, bitsOf(derived), "deriveKey"), derived, extractable, usages);
  }

  get [Symbol.toStringTag]() {
    return "SubtleCrypto";
  }
}

class Crypto {
  subtle = new SubtleCrypto();

  /** @param {any} array */
  getRandomValues(array) {
    if (!/^(?:Big)?(?:Int|Uint)/.test(array?.[Symbol.toStringTag])) throw new DOMException("The data argument must be an integer-type TypedArray", "TypeMismatchError");
    if (array.byteLength > MAX_RANDOM_BYTES) throw new DOMException("The requested length exceeds 65,536 bytes", "QuotaExceededError");
    view(array).set(primitives.random(array.byteLength));
    return array;
  }

  randomUUID() {
    const bytes = primitives.random(16);
    bytes[6] = (bytes[6] & 0x0f) | 0x40;
    bytes[8] = (bytes[8] & 0x3f) | 0x80;
    const hex = decode(bytes, "hex");
    return `${hex.slice(0, 8)}-${hex.slice(8, 12)}-${hex.slice(12, 16)}-${hex.slice(16, 20)}-${hex.slice(20)}`;
  }

  get [Symbol.toStringTag]() {
    return "Crypto";
  }
}

module.exports = { Crypto, CryptoKey, SubtleCrypto, crypto: new Crypto(), secretOf };
