// Making, reading and writing public and private keys.
"use strict";

const { decode } = require("../../internal/bytes.js");
const { AsymmetricKey } = require("../asymmetric-key.js");
const { toCryptoKey } = require("../crypto-key.js");
const { allowedUsages, checkUsages } = require("./algorithms.js");
const { refusal, refusingAs } = require("./arguments.js");

/** @typedef {import("./algorithms.js").Algorithm} Algorithm */
/** @typedef {InstanceType<typeof import("../asymmetric-key.js").AsymmetricKey>} Key */

const CURVES = ["P-256", "P-384", "P-521"];

/** The host's name for the keys of an algorithm. @type {(algorithm: Algorithm) => string} */
function kindOf({ name, namedCurve }) {
  if (namedCurve !== undefined && !CURVES.includes(namedCurve)) throw refusal("NotSupportedError", `Unrecognized namedCurve: ${namedCurve}; use one of ${CURVES.join(", ")}`);
  return namedCurve ?? (name.startsWith("RSA") ? "RSA" : name);
}

/** Returns the key's `algorithm`, if the key suits what was asked for. @type {(key: Key, algorithm: Algorithm) => Algorithm} */
function describe(key, algorithm) {
  const [{ name, hash, namedCurve }, kind] = [algorithm, kindOf(algorithm)];
  if (key.algorithm !== kind) throw refusal("DataError", `Invalid key type: ${name} needs ${kind}, and the key is ${key.algorithm}`);
  if (kind === "RSA") return { name, modulusLength: key.details.modulusLength, publicExponent: key.fields.e.slice(), hash };
  return namedCurve ? { name, namedCurve } : { name };
}

/** @type {(algorithm: Algorithm, extractable: boolean, usages: string[]) => object} */
function generate(algorithm, extractable, usages) {
  const [{ name, modulusLength, publicExponent }, kind] = [algorithm, kindOf(algorithm)];
  checkUsages(name, usages, "private", "public");
  const exponent = publicExponent && Number(`0x0${decode(publicExponent, "hex")}`);
  if (exponent >= 2 ** 32) throw refusal("OperationError", "The publicExponent must fit in 32 bits; 65537 is usual");
  const key = refusingAs("OperationError", () => AsymmetricKey.generate(kind, modulusLength, exponent));
  /** @param {string} type */
  const usagesFor = (type) => allowedUsages(name, type)?.filter((usage) => usages.includes(usage)) ?? [];
  return {
    privateKey: toCryptoKey(key, describe(key, algorithm), extractable, usagesFor("private")),
    publicKey: toCryptoKey(key.publicHalf, describe(key, algorithm), true, usagesFor("public")),
  };
}

/** @type {(format: string, data: any, algorithm: Algorithm, usages: string[]) => Key} */
function read(format, data, algorithm, usages) {
  const [kind, isPrivate] = [kindOf(algorithm), format === "pkcs8" || (format === "jwk" && data.d !== undefined)];
  if (format === "raw" && kind === "RSA") throw refusal("NotSupportedError", "Unable to import RSA key with format raw; use spki, pkcs8 or jwk");
  checkUsages(algorithm.name, usages, isPrivate ? "private" : "public");
  try {
    if (format === "raw") return AsymmetricKey.fromFields(kind, { point: data });
    if (format !== "jwk") return AsymmetricKey.parse(data, isPrivate ? "pkcs8" : "spki", undefined);
    const { fromJwk } = require("../jwk.js");
    const key = fromJwk(data, isPrivate);
    if (isPrivate && data.kty === "OKP" && !key.publicHalf.equals(fromJwk(data, false))) throw new Error('"x" is not the public half of "d"');
    return key;
  } catch (/** @type {any} */ error) {
    throw refusal("DataError", `Invalid keyData: ${error.message}`);
  }
}

/** Returns nothing if the format cannot hold the key. @type {(format: string, key: Key) => object | undefined} */
function write(format, key) {
  if (format === "jwk") return require("../jwk.js").toJwk(key);
  if (format === "raw") return key.isPrivate || key.algorithm === "RSA" ? undefined : key.point.buffer;
  return key.isPrivate === (format === "pkcs8") ? key.der.slice().buffer : undefined;
}

module.exports = { describe, generate, read, write };
