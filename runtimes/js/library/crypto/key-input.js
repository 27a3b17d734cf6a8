// Public and private keys, in all the forms that node:crypto takes them.
"use strict";

const { decode, isBinary, toBytes } = require("../internal/bytes.js");
const { coded, wrongType, wrongValue } = require("../internal/errors.js");
const { AsymmetricKey } = require("./asymmetric-key.js");
const { materialOf, toKeyObject, wrongKeyType } = require("./key-object.js");

/** @typedef {InstanceType<typeof import("./asymmetric-key.js").AsymmetricKey>} Key */

const PRIVATE_CONTAINERS = ["pkcs8", "pkcs1", "sec1"];
const PRIVATE_BLOCKS = /-----BEGIN [A-Z ]*PRIVATE KEY-----[^]*?-----END [A-Z ]*-----/g;
const PUBLIC_LABEL = /(?:PUBLIC KEY|CERTIFICATE)-----/;

/** @param {unknown} value */
const isData = (value) => typeof value === "string" || isBinary(value);

/** @type {(needsPrivate: boolean, format: string) => Error} */
const notAKey = (needsPrivate, format) => coded(Error, "ERR_OSSL_UNSUPPORTED", `The data is not a ${needsPrivate ? "private" : "public"} key in ${format}`);

/** @type {(whole: string, passphrase: Uint8Array | undefined, needsPrivate: boolean) => Key} */
function fromPem(whole, passphrase, needsPrivate) {
  if (!whole.includes("-----BEGIN ")) throw notAKey(needsPrivate, "PEM");
  // The host prefers a private key, while Node takes the half that was asked for.
  const pem = !needsPrivate && PUBLIC_LABEL.test(whole) ? whole.replace(PRIVATE_BLOCKS, "") : whole;
  try {
    return AsymmetricKey.parse(pem, undefined, passphrase);
  } catch (/** @type {any} */ error) {
    if (error.code === "ERR_MISSING_PASSPHRASE") throw coded(Error, "ERR_OSSL_CRYPTO_INTERRUPTED_OR_CANCELLED", "The key is encrypted; give it as { key, passphrase }");
    const mayBeValid = error.code === "ERR_NOT_SUPPORTED" || (!needsPrivate && error.code !== "ERR_OSSL_BAD_DECRYPT");
    const unusable = mayBeValid ? require("./unusable-key.js")(whole, error.message) : undefined;
    if (unusable) return unusable;
    throw whole.includes("-----\\n") ? coded(Error, "ERR_OSSL_UNSUPPORTED", 'The key has "\\n" in place of line breaks; replace them with real ones') : error;
  }
}

/** @type {(der: Uint8Array, container: any, passphrase: Uint8Array | undefined) => Key} */
function fromDer(der, container, passphrase) {
  try {
    return AsymmetricKey.parse(der, container, passphrase);
  } catch (/** @type {any} */ error) {
    throw error.code === "ERR_MISSING_PASSPHRASE" ? coded(TypeError, error.code, "The key is encrypted; give its passphrase") : error;
  }
}

/** @type {(options: any, needsPrivate: boolean) => Key} */
function parse({ key, format = "pem", type, encoding, passphrase }, needsPrivate) {
  if (format === "jwk") return require("./jwk.js").fromJwk(key, needsPrivate);
  if (!isData(key)) throw wrongType("key.key", "a string or bytes", key);
  if (format !== "pem" && format !== "der") throw wrongValue("options.format", format);
  const isKnown = PRIVATE_CONTAINERS.includes(type) || (type === "spki" && !needsPrivate);
  if (!isKnown && (type !== undefined || format === "der")) throw wrongValue("options.type", type);
  if (passphrase !== undefined && !isData(passphrase)) throw wrongValue("options.passphrase", passphrase);
  const secret = passphrase === undefined ? undefined : toBytes(passphrase, encoding);
  const parsed = format === "der" ? fromDer(toBytes(key, encoding), type, secret) : fromPem(typeof key === "string" && !encoding ? key : decode(toBytes(key, encoding), "utf8"), secret, needsPrivate);
  if (needsPrivate && !parsed.isPrivate) throw notAKey(true, format.toUpperCase());
  return parsed;
}

/** @param {any} given */
const heldBy = (given) => (isData(given) ? undefined : (materialOf(given) ?? materialOf(given?.key)));

/**
 * Takes a key object, PEM, or `{ key, format, … }`. Unless it needs a private key, it may return either half.
 * @type {(given: unknown, needsPrivate: boolean) => Key}
 */
function readKey(given, needsPrivate) {
  if (isData(given)) return parse({ key: given }, needsPrivate);
  if (typeof given !== "object") throw wrongType("key", "a string, bytes, a key object or an object with a key", given);
  const held = heldBy(given);
  if (!held) return parse(given, needsPrivate);
  if (held instanceof Uint8Array) throw wrongKeyType("secret", needsPrivate ? "private" : "private or public");
  if (needsPrivate && !held.isPrivate) throw wrongKeyType("public", "private");
  return held;
}

/** @param {unknown} given */
function createPrivateKey(given) {
  if (heldBy(given)) throw wrongType("key", "a string or bytes", given);
  return toKeyObject(readKey(given, true));
}

/** A key object must be the private half. @param {unknown} given */
const createPublicKey = (given) => toKeyObject(readKey(given, Boolean(heldBy(given))).publicHalf);

module.exports = { createPrivateKey, createPublicKey, readKey };
