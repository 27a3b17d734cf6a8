// Half of a key pair, as both KeyObject and CryptoKey hold it. It is plain bytes, so a snapshot can keep it.
"use strict";

const { concat, decode } = require("../internal/bytes.js");
const native = require("../internal/native.js");

const host = native.group("keys");

/** Each curve by the host's name, with OpenSSL's name and its size. @type {Record<string, { name: string, bits: number }>} */
const CURVES = {
  "P-256": { name: "prime256v1", bits: 256 },
  secp256k1: { name: "secp256k1", bits: 256 },
  "P-384": { name: "secp384r1", bits: 384 },
  "P-521": { name: "secp521r1", bits: 521 },
};

/** @param {Uint8Array} number */
function withoutLeadingZeros(number) {
  const first = number.findIndex((byte) => byte !== 0);
  return number.subarray(first < 0 ? number.length : first);
}

/** Gives a number the length that its curve's numbers have, unless it is too large. @type {(number: Uint8Array, curve: string) => Uint8Array} */
function padded(number, curve) {
  const digits = withoutLeadingZeros(number);
  return concat([new Uint8Array(Math.max(Math.ceil(CURVES[curve].bits / 8) - digits.length, 0)), digits]);
}

class AsymmetricKey {
  #der;
  /** @type {{ algorithm: string, fields: Record<string, Uint8Array<ArrayBuffer>> } | undefined} */
  #parts;

  /** @param {import("../internal/native.js").Key} key */
  constructor({ isPrivate, der }) {
    this.isPrivate = isPrivate;
    this.#der = der;
  }

  /** @type {(...values: Parameters<typeof host.importKey>) => AsymmetricKey} */
  static parse = (data, container, passphrase) => new AsymmetricKey(host.importKey(data, container, passphrase));

  static generate = (/** @type {string} */ algorithm, bits = 0, exponent = 0) => new AsymmetricKey(host.generate(algorithm, bits, exponent));

  /** @param {string} algorithm @param {Record<string, Uint8Array>} fields the numbers of a JWK, or a curve's `point` */
  static fromFields(algorithm, fields) {
    /** @type {[string, Uint8Array][]} */
    const sized = Object.entries(fields).map(([name, value]) => [name, algorithm in CURVES && name !== "point" ? padded(value, algorithm) : value]);
    return new AsymmetricKey(host.fromParts(algorithm, sized));
  }

  get der() {
    return this.#der;
  }

  #split() {
    const [algorithm, fields] = host.toParts(this);
    return (this.#parts = { algorithm, fields: Object.fromEntries(fields) });
  }

  /** The host's name for the algorithm or curve. */
  get algorithm() {
    return (this.#parts ?? this.#split()).algorithm;
  }

  get fields() {
    return (this.#parts ?? this.#split()).fields;
  }

  /** Node's `asymmetricKeyType`. */
  get kind() {
    return this.algorithm in CURVES ? "ec" : this.algorithm.toLowerCase();
  }

  /** Node's `asymmetricKeyDetails`. */
  get details() {
    if (this.algorithm in CURVES) return { namedCurve: CURVES[this.algorithm].name };
    if (this.algorithm !== "RSA") return {};
    const { n, e } = this.fields;
    return { modulusLength: (n.length - 1) * 8 + n[0].toString(2).length, publicExponent: BigInt(`0x${decode(e, "hex")}`) };
  }

  /** @returns {AsymmetricKey} */
  get publicHalf() {
    return this.isPrivate ? new AsymmetricKey(host.publicKey(this)) : this;
  }

  /** The public key of a curve, uncompressed. */
  get point() {
    const { x, y } = this.fields;
    return y ? concat([Uint8Array.of(4), x, y]) : x.slice();
  }

  /** @param {AsymmetricKey} other */
  equals(other) {
    const { equal } = native.group("crypto");
    return this.isPrivate === other.isPrivate && this.algorithm === other.algorithm && Object.entries(this.fields).every(([name, value]) => equal(value, other.fields[name]));
  }
}

module.exports = { AsymmetricKey, CURVES, withoutLeadingZeros };
