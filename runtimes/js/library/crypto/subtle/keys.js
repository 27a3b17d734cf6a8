// The methods of crypto.subtle that make, import and export keys.
"use strict";

const { view } = require("../../internal/bytes.js");
const { wrongType } = require("../../internal/errors.js");
const { stateOf, toCryptoKey, typeOf } = require("../crypto-key.js");
const { checkUsages, isSymmetric, normalize } = require("./algorithms.js");
const { formatOf, refusal, usagesOf } = require("./arguments.js");

/** @typedef {import("./algorithms.js").Algorithm} Algorithm */

/**
 * @type {(algorithm: Algorithm) => {
 *   describe(material: any, algorithm: Algorithm): Algorithm,
 *   generate(algorithm: Algorithm, extractable: boolean, usages: string[]): object,
 *   read(format: string, data: unknown, algorithm: Algorithm, usages: string[]): import("../crypto-key.js").Material,
 *   write(format: string, material: any): any,
 * }}
 */
const familyOf = ({ name }) => (isSymmetric(name) ? require("./secret-keys.js") : require("./key-pairs.js"));

/** @param {unknown} requested @param {unknown} extractable @param {unknown} keyUsages */
function generateKey(requested, extractable, keyUsages) {
  const [usages, algorithm] = [usagesOf(keyUsages), normalize(requested, "generateKey")];
  return familyOf(algorithm).generate(algorithm, Boolean(extractable), usages);
}

/** @param {unknown} keyFormat @param {unknown} keyData @param {unknown} requested @param {unknown} extractable @param {unknown} keyUsages */
function importKey(keyFormat, keyData, requested, extractable, keyUsages) {
  const format = formatOf(keyFormat);
  if (format === "jwk" && typeof keyData !== "object") throw wrongType("keyData", "a JWK object", keyData);
  const [data, usages, algorithm] = [format === "jwk" ? (keyData ?? {}) : view(keyData, "keyData"), usagesOf(keyUsages), normalize(requested, "importKey")];
  const family = familyOf(algorithm);
  const material = family.read(format, data, algorithm, usages);
  const described = family.describe(material, algorithm);
  if (format === "jwk") require("./jwk-limits.js").checkLimits(data, described, Boolean(extractable), usages);
  return toCryptoKey(material, described, Boolean(extractable), usages);
}

/** For `KeyObject.toCryptoKey`. @param {import("../crypto-key.js").Material} material @param {unknown} requested @param {unknown} extractable @param {unknown} keyUsages */
function fromMaterial(material, requested, extractable, keyUsages) {
  const [algorithm, usages, type] = [normalize(requested, "importKey"), usagesOf(keyUsages), typeOf(material)];
  if (isSymmetric(algorithm.name) !== (type === "secret")) throw refusal("NotSupportedError", `Unrecognized algorithm name: ${algorithm.name} has no ${type} keys`);
  checkUsages(algorithm.name, usages, type);
  return toCryptoKey(material, familyOf(algorithm).describe(material, algorithm), Boolean(extractable), usages);
}

/** @param {unknown} keyFormat @param {unknown} key */
function exportKey(keyFormat, key) {
  const [format, { material, type, algorithm, extractable, usages }] = [formatOf(keyFormat), stateOf(key)];
  if (!extractable) throw refusal("InvalidAccessError", "key is not extractable");
  const written = familyOf(algorithm).write(format, material);
  if (!written) throw refusal("NotSupportedError", `Unable to export a ${type} ${algorithm.name} key in the format ${format}`);
  if (format !== "jwk") return written;
  const alg = require("./jwk-limits.js").algOf(algorithm);
  return { key_ops: [...usages], ext: true, ...(alg && { alg }), ...written };
}

module.exports = { exportKey, fromMaterial, generateKey, importKey };
