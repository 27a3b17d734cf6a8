// Agreeing on a secret in node:crypto, with ECDH or X25519.
"use strict";

const { toBuffer, toBytes } = require("../internal/bytes.js");
const { coded, wrongValue } = require("../internal/errors.js");
const { AsymmetricKey, withoutLeadingZeros } = require("./asymmetric-key.js");
const { failingAs, record, text } = require("./calls.js");
const { findCurve } = require("./key-generation.js");
const { readKey } = require("./key-input.js");
const { KeyObject } = require("./key-object.js");

const host = require("../internal/native.js").group("keys");

/** @typedef {InstanceType<typeof import("./asymmetric-key.js").AsymmetricKey>} Key */

/** In SEC 1, the first byte of a point gives its form. In these two, its lowest bit is that of y. */
const [COMPRESSED, HYBRID] = [2, 6];

/** @type {(key: Key, format?: string) => Uint8Array} */
function encodePoint({ point, fields: { x, y } }, format) {
  if (!format || format === "uncompressed") return point;
  if (format !== "compressed" && format !== "hybrid") throw coded(TypeError, "ERR_CRYPTO_ECDH_INVALID_FORMAT", `Invalid ECDH format: ${format}`);
  point[0] = (format === "hybrid" ? HYBRID : COMPRESSED) | (y[y.length - 1] & 1);
  return format === "hybrid" ? point : point.slice(0, 1 + x.length);
}

/** @type {(curve: string, point: Uint8Array, code?: string) => Key} */
const decodePoint = (curve, point, code = "ERR_CRYPTO_OPERATION_FAILED") => failingAs(Error, code, () => AsymmetricKey.fromFields(curve, { point }));

/** @type {(key: Key | undefined) => Key} */
function present(key) {
  if (!key) throw coded(Error, "ERR_CRYPTO_OPERATION_FAILED", "There is no key yet; call generateKeys or setPrivateKey first");
  return key;
}

class ECDH {
  #curve;
  /** @type {Key | undefined} */
  #privateKey;
  /** What `setPublicKey` was given, which may not belong to the private key. @type {Key | undefined} */
  #publicKey;

  /** @param {unknown} curve */
  constructor(curve) {
    this.#curve = findCurve(text("curve", curve));
  }

  /** @param {unknown} key @param {unknown} curve @param {string} [inputEncoding] @param {string} [outputEncoding] @param {string} [format] */
  static convertKey(key, curve, inputEncoding, outputEncoding, format) {
    return toBuffer(encodePoint(decodePoint(findCurve(text("curve", curve)), toBytes(key, inputEncoding, "key")), format), outputEncoding);
  }

  /** @param {string} [encoding] @param {string} [format] */
  generateKeys(encoding, format) {
    this.#privateKey = AsymmetricKey.generate(this.#curve);
    this.#publicKey = undefined;
    return this.getPublicKey(encoding, format);
  }

  /** @param {string} [encoding] @param {string} [format] */
  getPublicKey(encoding, format) {
    return toBuffer(encodePoint(present(this.#publicKey ?? this.#privateKey), format), encoding);
  }

  /** @param {string} [encoding] */
  getPrivateKey(encoding) {
    return toBuffer(withoutLeadingZeros(present(this.#privateKey).fields.d).slice(), encoding);
  }

  /** @param {unknown} key @param {string} [encoding] */
  setPrivateKey(key, encoding) {
    const d = toBytes(key, encoding, "key");
    this.#privateKey = failingAs(RangeError, "ERR_CRYPTO_INVALID_KEYTYPE", () => AsymmetricKey.fromFields(this.#curve, { d }));
    this.#publicKey = undefined;
    return this;
  }

  /** @param {unknown} key @param {string} [encoding] */
  setPublicKey(key, encoding) {
    this.#publicKey = decodePoint(this.#curve, toBytes(key, encoding, "key"));
    return this;
  }

  /** @param {unknown} peer @param {string} [inputEncoding] @param {string} [outputEncoding] */
  computeSecret(peer, inputEncoding, outputEncoding) {
    const [own, point] = [this.#privateKey, toBytes(peer, inputEncoding, "key")];
    if (!own || this.#publicKey?.equals(own.publicHalf) === false) throw coded(RangeError, "ERR_CRYPTO_INVALID_KEYPAIR", "Invalid key pair; call generateKeys or setPrivateKey first");
    return toBuffer(host.agree(own, decodePoint(this.#curve, point, "ERR_CRYPTO_ECDH_INVALID_PUBLIC_KEY")), outputEncoding);
  }
}

/** @param {unknown} given */
function diffieHellman(given) {
  const options = record("options", given);
  for (const name of ["privateKey", "publicKey"]) if (!(options[name] instanceof KeyObject)) throw wrongValue(`options.${name}`, options[name]);
  const [own, peer] = [readKey(options.privateKey, true), readKey(options.publicKey, false)];
  if (own.kind !== peer.kind || ["RSA", "Ed25519"].includes(own.algorithm)) throw coded(Error, "ERR_CRYPTO_INCOMPATIBLE_KEY", `Incompatible key types for Diffie-Hellman: ${own.kind} and ${peer.kind}`);
  const code = own.algorithm === peer.algorithm ? "ERR_OSSL_FAILED_DURING_DERIVATION" : "ERR_OSSL_MISMATCHING_DOMAIN_PARAMETERS";
  return toBuffer(failingAs(Error, code, () => host.agree(own, peer.publicHalf)));
}

module.exports = { ECDH, createECDH: (/** @type {unknown} */ curve) => new ECDH(curve), diffieHellman };
