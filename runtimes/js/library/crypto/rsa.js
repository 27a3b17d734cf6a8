// RSA encryption in node:crypto.
"use strict";

const { toBuffer, toBytes } = require("../internal/bytes.js");
const { coded } = require("../internal/errors.js");
const native = require("../internal/native.js");
const { failingAs, text } = require("./calls.js");
const { readKey } = require("./key-input.js");

/** @typedef {import("../internal/native.js").Padding} Padding */
/** @typedef {import("../internal/native.js").RsaOperation} Operation */

const [RSA_PKCS1_PADDING, RSA_NO_PADDING, RSA_PKCS1_OAEP_PADDING] = [1, 3, 4];

/** @type {(options: any, mayUseOaep: boolean) => Padding} */
function paddingOf({ padding, oaepHash = "sha1", oaepLabel = "", encoding }, mayUseOaep) {
  const [name, label] = [text("key.oaepHash", oaepHash), toBytes(oaepLabel, encoding, "key.oaepLabel")];
  const hash = failingAs(Error, "ERR_OSSL_EVP_INVALID_DIGEST", () => native.group("crypto").hashName(name));
  const chosen = padding || (mayUseOaep ? RSA_PKCS1_OAEP_PADDING : RSA_PKCS1_PADDING);
  if (chosen === RSA_PKCS1_OAEP_PADDING && mayUseOaep) return { name: "oaep", hash, label };
  if (chosen === RSA_PKCS1_PADDING || chosen === RSA_NO_PADDING) return { name: chosen === RSA_NO_PADDING ? "none" : "pkcs1" };
  throw new Error(`The padding must be ${mayUseOaep ? "RSA_PKCS1_OAEP_PADDING, " : ""}RSA_PKCS1_PADDING or RSA_NO_PADDING`);
}

/**
 * The reason that OpenSSL would give if the operation failed. It depends on nothing secret.
 * @type {(operation: Operation, padding: Padding, excessBytes: number) => string}
 */
function reasonForFailure(operation, { name }, excessBytes) {
  if (name === "none" && excessBytes === 0) return "DATA_TOO_LARGE_FOR_MODULUS";
  if (operation.endsWith("Encrypt")) return name === "none" && excessBytes < 0 ? "DATA_TOO_SMALL_FOR_KEY_SIZE" : "DATA_TOO_LARGE_FOR_KEY_SIZE";
  if (excessBytes > 0) return "DATA_GREATER_THAN_MOD_LEN";
  return name === "oaep" ? "OAEP_DECODING_ERROR" : "INVALID_PADDING";
}

/** @type {(operation: Operation, mayUseOaep: boolean) => (options: any, data: unknown) => Buffer} */
const rsa = (operation, mayUseOaep) => (options, data) => {
  const [key, padding, input] = [readKey(options, operation.startsWith("private")), paddingOf(options, mayUseOaep), toBytes(data, options.encoding, "buffer")];
  if (key.algorithm !== "RSA") throw coded(Error, "ERR_OSSL_EVP_OPERATION_NOT_SUPPORTED_FOR_THIS_KEYTYPE", `${operation} needs an RSA key, and this one is ${key.algorithm}`);
  const code = `ERR_OSSL_RSA_${reasonForFailure(operation, padding, input.length - key.fields.n.length)}`;
  return toBuffer(failingAs(Error, code, () => native.group("keys").rsa(key, operation, padding, input)));
};

module.exports = {
  privateDecrypt: rsa("privateDecrypt", true),
  privateEncrypt: rsa("privateEncrypt", false),
  publicDecrypt: rsa("publicDecrypt", false),
  publicEncrypt: rsa("publicEncrypt", true),
};
