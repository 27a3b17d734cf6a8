// The members of a JSON Web Key that say what it may be used for.
"use strict";

const { refusal } = require("./arguments.js");

/** @typedef {import("./algorithms.js").Algorithm} Algorithm */

const SIGNATURES = ["HMAC", "RSASSA-PKCS1-v1_5", "RSA-PSS", "ECDSA", "Ed25519"];
/** @type {Record<string, string>} */
const BY_HASH = { HMAC: "HS", "RSASSA-PKCS1-v1_5": "RS", "RSA-PSS": "PS", "RSA-OAEP": "RSA-OAEP-" };

/** The `alg` that an exported key has, if any. @type {(algorithm: Algorithm) => string | undefined} */
function algOf({ name, hash, length }) {
  if (name in BY_HASH) return `${BY_HASH[name]}${hash.name.slice("SHA-".length)}`.replace(/-1$/, "");
  if (name.startsWith("AES-")) return `A${length}${name.slice("AES-".length)}`;
  return name === "Ed25519" ? name : undefined;
}

/** @type {(alg: unknown, algorithm: Algorithm) => boolean} */
function fitsAlg(alg, algorithm) {
  if (algorithm.name === "ECDSA") return alg === `ES${algorithm.namedCurve.slice("P-".length).replace("521", "512")}`;
  if (algorithm.name === "Ed25519" && alg === "EdDSA") return true;
  return alg === (algOf(algorithm) ?? alg);
}

/** @type {(jwk: any, algorithm: Algorithm, extractable: boolean, usages: string[]) => void} */
function checkLimits({ alg, use, ext, key_ops: operations }, algorithm, extractable, usages) {
  const allows = {
    alg: !alg || fitsAlg(alg, algorithm),
    use: !use || usages.length === 0 || use === (SIGNATURES.includes(algorithm.name) ? "sig" : "enc"),
    ext: ext !== false || !extractable,
    key_ops: !operations || (new Set(operations).size === operations.length && usages.every((usage) => operations.includes(usage))),
  };
  const [member] = Object.entries(allows).find(([, isAllowed]) => !isAllowed) ?? [];
  if (member) throw refusal("DataError", `The JWK's "${member}" does not allow this use of the key`);
}

module.exports = { algOf, checkLimits };
