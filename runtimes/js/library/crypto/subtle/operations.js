// The methods of crypto.subtle that use keys. Each checks that the key is for its algorithm and its usage.
"use strict";

const { encode, toText, view } = require("../../internal/bytes.js");
const native = require("../../internal/native.js");
const { stateOf } = require("../crypto-key.js");
const { normalize } = require("./algorithms.js");
const { formatOf, refusal, refusingAs, usagesOf } = require("./arguments.js");

const hashes = native.group("crypto");

/** @typedef {import("./algorithms.js").Algorithm} Algorithm */
/** @typedef {import("../crypto-key.js").KeyState} KeyState */

/** AES-KW takes whole units of this size. */
const WRAP_UNIT_BYTES = 8;

/** @type {(key: unknown, algorithm: Algorithm, usage: string) => KeyState} */
function usable(key, { name }, usage) {
  const state = stateOf(key);
  if (state.algorithm.name !== name) throw refusal("InvalidAccessError", `Unable to use this key to ${usage}: it is for ${state.algorithm.name}, not ${name}`);
  if (!state.usages.includes(usage)) throw refusal("InvalidAccessError", `Unable to use this key to ${usage}: its usages are [${state.usages.join(", ")}]`);
  return state;
}

/** @type {(key: KeyState, data: Uint8Array) => Uint8Array<ArrayBuffer>} */
const mac = ({ algorithm, material }, data) => hashes.hasher(algorithm.hash.name, material)("sum", data);

/** Returns the scheme, the hash and the input for the host. @type {(algorithm: Algorithm, key: KeyState, data: Uint8Array) => [import("../../internal/native.js").Scheme, string, Uint8Array]} */
function toSign({ name, hash, saltLength }, key, data) {
  if (name === "Ed25519") return [{ name: "ed25519" }, "", data];
  const hashName = hashes.hashName((hash ?? key.algorithm.hash).name);
  const scheme = name === "ECDSA" ? "ecdsa-fixed" : name === "RSA-PSS" ? "rsa-pss" : "rsa-pkcs1";
  return [{ name: scheme, saltLength }, hashName, hashes.hasher(hashName, undefined)("sum", data)];
}

/** @param {unknown} requested @param {unknown} data */
const digest = (requested, data) => hashes.hasher(normalize(requested, "digest").name, undefined)("sum", view(data)).buffer;

/** @param {unknown} requested @param {unknown} cryptoKey @param {unknown} data */
function sign(requested, cryptoKey, data) {
  const [message, algorithm] = [view(data), normalize(requested, "sign")];
  const key = usable(cryptoKey, algorithm, "sign");
  if (algorithm.name === "HMAC") return mac(key, message).buffer;
  return refusingAs("OperationError", () => native.group("keys").sign(key.material, ...toSign(algorithm, key, message))).buffer;
}

/** @param {unknown} requested @param {unknown} cryptoKey @param {unknown} signature @param {unknown} data */
function verify(requested, cryptoKey, signature, data) {
  const [claimed, message, algorithm] = [view(signature, "signature"), view(data), normalize(requested, "sign")];
  const key = usable(cryptoKey, algorithm, "verify");
  if (algorithm.name === "HMAC") return hashes.equal(mac(key, message), claimed);
  return refusingAs("OperationError", () => native.group("keys").verify(key.material, ...toSign(algorithm, key, message), claimed));
}

/** @type {(isEncrypting: boolean, algorithm: Algorithm, key: KeyState, input: Uint8Array) => ArrayBuffer} */
const cipher = (isEncrypting, algorithm, key, input) => refusingAs("OperationError", () => {
  if (algorithm.name !== "RSA-OAEP") return require("./aes.js")[algorithm.name](isEncrypting, algorithm, key.material, input).buffer;
  const [hash, label] = [hashes.hashName(key.algorithm.hash.name), algorithm.label ?? ""];
  return native.group("keys").rsa(key.material, isEncrypting ? "publicEncrypt" : "privateDecrypt", { name: "oaep", hash, label }, input).buffer;
});

/** @type {(usage: string) => (algorithm: unknown, key: unknown, data: unknown) => ArrayBuffer} */
const cipherMethod = (usage) => (requested, key, data) => {
  const [input, algorithm] = [view(data), normalize(requested, "encrypt")];
  return cipher(usage === "encrypt", algorithm, usable(key, algorithm, usage), input);
};

/** @param {unknown} format @param {unknown} key @param {unknown} wrappingKey @param {unknown} requested */
function wrapKey(format, key, wrappingKey, requested) {
  const algorithm = normalize(requested, "wrapKey");
  const [wrapper, exported] = [usable(wrappingKey, algorithm, "wrapKey"), require("./keys.js").exportKey(format, key)];
  if (exported instanceof ArrayBuffer) return cipher(true, algorithm, wrapper, view(exported));
  // A JWK is all ASCII, and spaces after it change nothing.
  const json = JSON.stringify(exported);
  const length = algorithm.name === "AES-KW" ? Math.ceil(json.length / WRAP_UNIT_BYTES) * WRAP_UNIT_BYTES : 0;
  return cipher(true, algorithm, wrapper, encode(json.padEnd(length), "utf8"));
}

/** @param {unknown} keyFormat @param {unknown} wrapped @param {unknown} unwrappingKey @param {unknown} requested @param {unknown} keyAlgorithm @param {unknown} extractable @param {unknown} usages */
function unwrapKey(keyFormat, wrapped, unwrappingKey, requested, keyAlgorithm, extractable, usages) {
  const [format, input, algorithm] = [formatOf(keyFormat), view(wrapped, "wrappedKey"), normalize(requested, "wrapKey")];
  const bytes = cipher(false, algorithm, usable(unwrappingKey, algorithm, "unwrapKey"), input);
  const data = format === "jwk" ? refusingAs("DataError", () => JSON.parse(toText(view(bytes)))) : bytes;
  return require("./keys.js").importKey(format, data, keyAlgorithm, extractable, usages);
}

/** @type {(peerKey: unknown, own: KeyState, bits: number | null) => Uint8Array<ArrayBuffer>} */
function agree(peerKey, own, bits) {
  const peer = stateOf(peerKey);
  if (peer.type !== "public") throw refusal("InvalidAccessError", "algorithm.public must be a public key");
  if (peer.algorithm.name !== own.algorithm.name || peer.algorithm.namedCurve !== own.algorithm.namedCurve) throw refusal("InvalidAccessError", "The public and private keys must be for the same algorithm and curve");
  const whole = refusingAs("OperationError", () => native.group("keys").agree(own.material, peer.material));
  if (bits === null) return whole;
  if (bits > whole.length * 8) throw refusal("OperationError", `The shared secret has only ${whole.length * 8} bits; derive a longer key from it with HKDF`);
  const secret = whole.slice(0, Math.ceil(bits / 8));
  if (bits % 8 > 0) secret[secret.length - 1] &= 0xff00 >> (bits % 8);
  return secret;
}

/** @type {(algorithm: Algorithm, key: KeyState, bits: number | null) => Uint8Array<ArrayBuffer>} */
function derive({ name, hash, salt, info, iterations, public: peer }, key, bits) {
  if (peer) return agree(peer, key, bits);
  if (bits === null || bits % 8 > 0) throw refusal("OperationError", "length must be a multiple of 8");
  if (iterations === 0) throw refusal("OperationError", "iterations cannot be zero");
  return refusingAs("OperationError", () => (name === "HKDF" ? hashes.hkdf(hash.name, key.material, salt, info, bits / 8) : hashes.pbkdf2(hash.name, key.material, salt, iterations, bits / 8)));
}

/** @param {unknown} requested @param {unknown} key @param {unknown} length */
function deriveBits(requested, key, length = null) {
  const algorithm = normalize(requested, "deriveBits");
  return derive(algorithm, usable(key, algorithm, "deriveBits"), length === null ? null : Number(length) >>> 0).buffer;
}

/** @param {unknown} requested @param {unknown} key @param {unknown} derived @param {unknown} extractable @param {unknown} keyUsages */
function deriveKey(requested, key, derived, extractable, keyUsages) {
  const [usages, algorithm, target] = [usagesOf(keyUsages), normalize(requested, "deriveBits"), normalize(derived, "keyLength")];
  const secret = derive(algorithm, usable(key, algorithm, "deriveKey"), require("./secret-keys.js").lengthOf(target));
  return require("./keys.js").importKey("raw", secret, target, extractable, usages);
}

module.exports = { decrypt: cipherMethod("decrypt"), deriveBits, deriveKey, digest, encrypt: cipherMethod("encrypt"), sign, unwrapKey, verify, wrapKey };
