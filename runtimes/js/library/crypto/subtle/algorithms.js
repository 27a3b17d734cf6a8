// Web Crypto's algorithms: what each can do, the parameters that it takes for that, and the usages that its keys may have.
"use strict";

const { view } = require("../../internal/bytes.js");
const { coded, wrongType } = require("../../internal/errors.js");
const { CryptoKey } = require("../crypto-key.js");
const { refusal, unsigned } = require("./arguments.js");

/** @typedef {{ name: string, [parameter: string]: any }} Algorithm */
/** @typedef {"digest" | "generateKey" | "importKey" | "keyLength" | "sign" | "encrypt" | "wrapKey" | "deriveBits"} Operation Each stands for its reverse too. */
/** @typedef {Record<string, (value: any, name: string) => unknown>} Parameters A name that ends in `?` is optional. */
/** @typedef {Partial<Record<Operation, Parameters>> & { usages?: Record<string, string[]> }} Description The usages are by the key's type. */

/** @param {unknown} value */
const hash = (value) => ({ name: normalize(value, "digest").name });

/** @param {unknown} value @param {string} name */
function cryptoKey(value, name) {
  if (!(value instanceof CryptoKey)) throw wrongType(name, "a CryptoKey", value);
  return value;
}

const SIGNING = { private: ["sign"], public: ["verify"] };
const AGREEING = { usages: { private: ["deriveKey", "deriveBits"], public: [] }, deriveBits: { public: cryptoKey } };
const RSA = { generateKey: { modulusLength: unsigned(32), publicExponent: view, hash }, importKey: { hash } };
const CURVE = { generateKey: { namedCurve: String }, importKey: { namedCurve: String } };
const CURVE_25519 = { generateKey: {}, importKey: {} };
const AES = { usages: { secret: ["encrypt", "decrypt", "wrapKey", "unwrapKey"] }, generateKey: { length: unsigned(16) }, keyLength: { length: unsigned(16) }, importKey: {} };
const HMAC_KEY = { hash, "length?": unsigned(32) };
const DERIVING = { usages: { secret: ["deriveKey", "deriveBits"] }, importKey: {}, keyLength: {} };

/** @type {Record<string, Description>} */
const ALGORITHMS = {
  "SHA-1": { digest: {} },
  "SHA-256": { digest: {} },
  "SHA-384": { digest: {} },
  "SHA-512": { digest: {} },
  HMAC: { usages: { secret: ["sign", "verify"] }, generateKey: HMAC_KEY, importKey: HMAC_KEY, keyLength: HMAC_KEY, sign: {} },
  HKDF: { ...DERIVING, deriveBits: { hash, salt: view, info: view } },
  PBKDF2: { ...DERIVING, deriveBits: { hash, salt: view, iterations: unsigned(32) } },
  "AES-CBC": { ...AES, encrypt: { iv: view } },
  "AES-CTR": { ...AES, encrypt: { counter: view, length: unsigned(8) } },
  "AES-GCM": { ...AES, encrypt: { iv: view, "additionalData?": view, "tagLength?": unsigned(8) } },
  "AES-KW": { ...AES, usages: { secret: ["wrapKey", "unwrapKey"] }, wrapKey: {} },
  "RSASSA-PKCS1-v1_5": { ...RSA, usages: SIGNING, sign: {} },
  "RSA-PSS": { ...RSA, usages: SIGNING, sign: { saltLength: unsigned(32) } },
  "RSA-OAEP": { ...RSA, usages: { private: ["decrypt", "unwrapKey"], public: ["encrypt", "wrapKey"] }, encrypt: { "label?": view } },
  ECDSA: { ...CURVE, usages: SIGNING, sign: { hash } },
  ECDH: { ...CURVE, ...AGREEING },
  Ed25519: { ...CURVE_25519, usages: SIGNING, sign: {} },
  X25519: { ...CURVE_25519, ...AGREEING },
};
const NAMES = new Map(Object.keys(ALGORITHMS).map((name) => [name.toUpperCase(), name]));

/** @param {string} member */
const missing = (member) => coded(TypeError, "ERR_MISSING_OPTION", `algorithm.${member} is required`);

/** Whatever can encrypt can also wrap. @type {(name: string, operation: Operation) => Parameters | undefined} */
const parametersOf = (name, operation) => ALGORITHMS[name]?.[operation] ?? (operation === "wrapKey" ? ALGORITHMS[name]?.encrypt : undefined);

/**
 * Returns the algorithm with its standard name, and with the parameters that the operation reads.
 * @param {any} given a name, or an object
 * @param {Operation} operation
 * @returns {Algorithm}
 */
function normalize(given, operation) {
  const requested = Object(given) === given ? given : { name: String(given) };
  if (requested.name === undefined) throw missing("name");
  const name = NAMES.get(String(requested.name).toUpperCase()) ?? "";
  const parameters = parametersOf(name, operation);
  if (!parameters) {
    const able = Object.keys(ALGORITHMS).filter((other) => parametersOf(other, operation));
    throw refusal("NotSupportedError", `Unrecognized algorithm name: ${requested.name}. For this, Scission's nodejs environment has ${able.join(", ")}`);
  }
  /** @type {Algorithm} */
  const algorithm = { name };
  for (const [declared, convert] of Object.entries(parameters)) {
    const member = declared.replace("?", "");
    if ((requested[member] ?? null) !== null) algorithm[member] = convert(requested[member], `algorithm.${member}`);
    else if (member === declared) throw missing(member);
  }
  return algorithm;
}

/** Returns nothing if the algorithm has no key of that type. @type {(name: string, type: string) => string[] | undefined} */
const allowedUsages = (name, type) => ALGORITHMS[name].usages?.[type];

/** @param {string} name */
const isSymmetric = (name) => allowedUsages(name, "secret") !== undefined;

/** @type {(name: string, usages: string[], ...types: string[]) => void} */
function checkUsages(name, usages, ...types) {
  const allowed = types.flatMap((type) => allowedUsages(name, type) ?? []);
  const wrong = usages.find((usage) => !allowed.includes(usage));
  if (wrong) throw refusal("SyntaxError", `Unsupported key usage: a ${types.join(" or ")} ${name} key cannot ${wrong}; its usages must be ${allowed.length > 0 ? `among ${allowed.join(", ")}` : "empty"}`);
}

module.exports = { allowedUsages, checkUsages, isSymmetric, normalize };
