// Signing and verifying in node:crypto. The message is hashed here, and the host signs the digest.
"use strict";

const { toBuffer, toBytes, view } = require("../internal/bytes.js");
const { coded, wrongValue } = require("../internal/errors.js");
const native = require("../internal/native.js");
const { chunkOf, failingAs, report, text } = require("./calls.js");
const { readKey } = require("./key-input.js");
const { inheritStreamLazily, streamOptions } = require("./lazy-stream.js");

const [host, hashes] = [native.group("keys"), native.group("crypto")];

/** @typedef {InstanceType<typeof import("./asymmetric-key.js").AsymmetricKey>} Key */
/** @typedef {{ key: Key, padding: number, saltLength: number | undefined, isFixed: boolean }} Signer */

const [RSA_PKCS1_PADDING, RSA_PKCS1_PSS_PADDING] = [1, 6];
/** The other negative salt lengths mean the longest when signing, and any when verifying. */
const RSA_PSS_SALTLEN_DIGEST = -1;

/** @type {(name: unknown) => string} */
function hashOf(name) {
  const given = text("algorithm", name);
  return failingAs(TypeError, "ERR_CRYPTO_INVALID_DIGEST", () => hashes.hashName(given));
}

/** @type {(options: any, isSigning: boolean) => Signer} */
function signerOf(options, isSigning) {
  if (isSigning && !options) throw coded(Error, "ERR_CRYPTO_SIGN_KEY_REQUIRED", "No key provided to sign");
  const key = readKey(options, isSigning);
  const { padding = RSA_PKCS1_PADDING, saltLength, dsaEncoding = "der" } = options;
  if (padding !== (padding | 0)) throw wrongValue("options.padding", padding);
  if (saltLength !== undefined && saltLength !== (saltLength | 0)) throw wrongValue("options.saltLength", saltLength);
  if (dsaEncoding !== "der" && dsaEncoding !== "ieee-p1363") throw wrongValue("options.dsaEncoding", dsaEncoding);
  return { key, padding, saltLength, isFixed: dsaEncoding !== "der" };
}

/** @type {(signer: Signer, digest: Uint8Array) => import("../internal/native.js").Scheme} */
function schemeOf({ key, padding, saltLength, isFixed }, digest) {
  if (key.algorithm === "X25519") throw coded(Error, "ERR_OSSL_EVP_OPERATION_NOT_SUPPORTED_FOR_THIS_KEYTYPE", "An X25519 key is for agreeing on a secret, and cannot sign");
  if (key.algorithm === "Ed25519") return { name: "ed25519" };
  if (key.algorithm !== "RSA") return { name: isFixed ? "ecdsa-fixed" : "ecdsa-der" };
  if (padding === RSA_PKCS1_PADDING) return { name: "rsa-pkcs1" };
  if (padding !== RSA_PKCS1_PSS_PADDING) throw coded(Error, "ERR_OSSL_ILLEGAL_OR_UNSUPPORTED_PADDING_MODE", "A signature's padding must be RSA_PKCS1_PADDING or RSA_PKCS1_PSS_PADDING");
  if (Number(saltLength) < -2) throw coded(Error, "ERR_OSSL_INVALID_SALT_LENGTH", "saltLength must be a number of bytes, or one of the RSA_PSS_SALTLEN constants");
  if (saltLength === RSA_PSS_SALTLEN_DIGEST) return { name: "rsa-pss", saltLength: digest.length };
  return { name: "rsa-pss", saltLength: Number(saltLength) >= 0 ? saltLength : undefined };
}

/** @type {(signer: Signer, hash: string, input: Uint8Array) => Uint8Array} */
function signInput(signer, hash, input) {
  const scheme = schemeOf(signer, input);
  const work = () => host.sign(signer.key, scheme, hash, input);
  return scheme.name === "rsa-pss" ? failingAs(Error, "ERR_OSSL_RSA_DATA_TOO_LARGE_FOR_KEY_SIZE", work) : work();
}

/** @type {(signer: Signer, hash: string, input: Uint8Array, signature: Uint8Array) => boolean} */
const verifyInput = (signer, hash, input, signature) => host.verify(signer.key, schemeOf(signer, input), hash, input, signature);

/** Returns the hash and the input for the host. @type {(key: Key, hash: string | undefined, data: Uint8Array) => [string, Uint8Array]} */
function inputOf(key, hash, data) {
  if (key.algorithm !== "Ed25519") return [hash ?? "sha256", hashes.hasher(hash ?? "sha256", undefined)("sum", data)];
  if (hash) throw coded(Error, "ERR_OSSL_INVALID_DIGEST", "Ed25519 has its own hash, so the algorithm must be null");
  return ["", data];
}

/** @type {(callback: unknown, work: () => unknown) => unknown} */
const returnOrReport = (callback, work) => (callback === undefined ? work() : report(callback, () => [work()]));

/** @param {unknown} algorithm @param {unknown} data @param {unknown} key @param {unknown} [callback] */
function sign(algorithm, data, key, callback) {
  const [hash, message, signer] = [(algorithm ?? null) === null ? undefined : hashOf(algorithm), toBytes(data), signerOf(key, true)];
  return returnOrReport(callback, () => toBuffer(signInput(signer, ...inputOf(signer.key, hash, message))));
}

/** @param {unknown} algorithm @param {unknown} data @param {unknown} key @param {unknown} signature @param {unknown} [callback] */
function verify(algorithm, data, key, signature, callback) {
  const [hash, message, claimed, signer] = [(algorithm ?? null) === null ? undefined : hashOf(algorithm), toBytes(data), view(signature, "signature"), signerOf(key, false)];
  return returnOrReport(callback, () => verifyInput(signer, ...inputOf(signer.key, hash, message), claimed));
}

const FINISH = Symbol("finish");

/** A message that arrives in pieces. */
class Message {
  #hash;
  /** @type {import("../internal/native.js").Hasher | undefined} */
  #hasher;

  /** @param {unknown} algorithm @param {unknown} [options] */
  constructor(algorithm, options) {
    if (options) streamOptions.set(this, options);
    this.#hash = hashOf(algorithm);
    this.#hasher = hashes.hasher(this.#hash, undefined);
  }

  get #unfinished() {
    if (!this.#hasher) throw coded(Error, "ERR_CRYPTO_INVALID_STATE", "The message has already been signed or verified");
    return this.#hasher;
  }

  /** @param {unknown} data @param {string} [encoding] */
  update(data, encoding) {
    this.#unfinished("add", chunkOf(data, encoding));
    return this;
  }

  /** @param {unknown} chunk @param {string} encoding @param {Function} done */
  _write(chunk, encoding, done) {
    this.update(chunk, encoding);
    done();
  }

  /** @param {Key} key @returns {[hash: string, digest: Uint8Array]} */
  [FINISH](key) {
    const digest = this.#unfinished("sum", "");
    this.#hasher = undefined;
    if (key.algorithm === "Ed25519") throw coded(Error, "ERR_CRYPTO_UNSUPPORTED_OPERATION", "Ed25519 takes the whole message at once; use crypto.sign or crypto.verify");
    return [this.#hash, digest];
  }
}

inheritStreamLazily(Message, "Writable");

class Sign extends Message {
  /** @param {unknown} key @param {string} [encoding] */
  sign(key, encoding) {
    const signer = signerOf(key, true);
    return toBuffer(signInput(signer, ...this[FINISH](signer.key)), encoding);
  }
}

class Verify extends Message {
  /** @param {unknown} key @param {unknown} signature @param {string} [encoding] */
  verify(key, signature, encoding) {
    const [signer, claimed] = [signerOf(key, false), toBytes(signature, encoding, "signature")];
    if (signer.isFixed && signer.key.kind === "ec" && claimed.length !== 2 * signer.key.fields.x.length) throw coded(Error, "ERR_CRYPTO_OPERATION_FAILED", "Malformed signature");
    return verifyInput(signer, ...this[FINISH](signer.key), claimed);
  }
}

module.exports = {
  Sign,
  Verify,
  createSign: (/** @type {[unknown, unknown?]} */ ...values) => new Sign(...values),
  createVerify: (/** @type {[unknown, unknown?]} */ ...values) => new Verify(...values),
  sign,
  verify,
};
