// Web Crypto's globals. The methods of `subtle` are in ../crypto/subtle, and load on first use.
"use strict";

const { CryptoKey } = require("../crypto/crypto-key.js");
const { decode, view } = require("../internal/bytes.js");

const primitives = require("../internal/native.js").group("crypto");

const MAX_RANDOM_BYTES = 65536;

class SubtleCrypto {
  get [Symbol.toStringTag]() {
    return "SubtleCrypto";
  }
}

/** @param {() => any} load @param {string[]} names */
function addMethods(load, names) {
  for (const name of names) Object.assign(SubtleCrypto.prototype, { [name]: async (/** @type {unknown[]} */ ...values) => load()[name](...values) });
}

addMethods(() => require("../crypto/subtle/keys.js"), ["generateKey", "importKey", "exportKey"]);
addMethods(() => require("../crypto/subtle/operations.js"), ["digest", "sign", "verify", "encrypt", "decrypt", "wrapKey", "unwrapKey", "deriveBits", "deriveKey"]);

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

module.exports = { Crypto, CryptoKey, SubtleCrypto, crypto: new Crypto() };
