// Writing public and private keys as PEM, DER or JWK.
"use strict";

const { decode, isBinary, toBuffer, toBytes } = require("../internal/bytes.js");
const { coded, wrongValue } = require("../internal/errors.js");
const { record } = require("./calls.js");

const host = require("../internal/native.js").group("keys");

/** The containers that hold only one kind of key. @type {Record<string, string>} */
const ONLY_FOR = { pkcs1: "rsa", sec1: "ec" };
/** This cipher can protect a key, although `createCipheriv` lacks it. */
const TRIPLE_DES = /^(?:des3|des-ede3-cbc)$/i;

/** @type {(encoding: string, problem: string) => Error} */
const incompatible = (encoding, problem) => coded(Error, "ERR_CRYPTO_INCOMPATIBLE_KEY_OPTIONS", `The selected key encoding ${encoding} ${problem}.`);

/** @type {(options: Record<string, any>) => [string, Uint8Array] | undefined} */
function protectionOf({ format, type, cipher, passphrase, encoding }) {
  if ((cipher ?? passphrase) === undefined) return undefined;
  if (format === "jwk" || (format === "der" && type !== "pkcs8")) throw incompatible(format === "jwk" ? format : type, "does not support encryption");
  if (typeof cipher !== "string") throw wrongValue("options.cipher", cipher);
  if (typeof passphrase !== "string" && !isBinary(passphrase)) throw wrongValue("options.passphrase", passphrase);
  return [TRIPLE_DES.test(cipher) ? "des-ede3-cbc" : require("./cipher-names.js").findCipher(cipher).algorithm, toBytes(passphrase, encoding)];
}

/**
 * Checks the options of `export`, and returns the function that writes a key so.
 * @param {unknown} given
 * @param {string} kind the key's `asymmetricKeyType`
 * @param {boolean} isPrivate
 * @returns {(key: InstanceType<typeof import("./asymmetric-key.js").AsymmetricKey>) => unknown}
 */
function writer(given, kind, isPrivate) {
  const options = record("options", given);
  const { format, type } = options;
  if (!["pem", "der", "jwk"].includes(format)) throw wrongValue("options.format", format);
  if (format !== "jwk" && !(isPrivate ? ["pkcs8", "pkcs1", "sec1"] : ["spki", "pkcs1"]).includes(type)) throw wrongValue("options.type", type);
  if (format !== "jwk" && (ONLY_FOR[type] ?? kind) !== kind) throw incompatible(type, `can only be used for ${ONLY_FOR[type].toUpperCase()} keys`);
  const protection = isPrivate ? protectionOf(options) : undefined;
  if (format === "jwk") return require("./jwk.js").toJwk;
  return (key) => {
    const bytes = host.exportKey(key, type, format === "pem", protection);
    return format === "pem" ? decode(bytes, "utf8") : toBuffer(bytes);
  };
}

module.exports = { writer };
