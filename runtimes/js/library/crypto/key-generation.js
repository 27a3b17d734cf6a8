// Generating key pairs in node:crypto.
"use strict";

const { coded, integer, unsupported, wrongValue } = require("../internal/errors.js");
const { AsymmetricKey, CURVES } = require("./asymmetric-key.js");
const { record, report, text } = require("./calls.js");
const { toKeyObject } = require("./key-object.js");

const MAX_UINT32 = 2 ** 32 - 1;
const USUAL_EXPONENT = 65537;
const LACKING = ["rsa-pss", "dsa", "dh", "ed448", "x448"];

const getCurves = () => Object.values(CURVES).map(({ name }) => name);

/** Returns the host's name for the curve that OpenSSL calls so. @param {string} name */
function findCurve(name) {
  const curve = Object.keys(CURVES).find((known) => CURVES[known].name === name);
  if (!curve) throw coded(TypeError, "ERR_CRYPTO_INVALID_CURVE", `Invalid EC curve name: ${name}; use one of ${getCurves().join(", ")}`);
  return curve;
}

/** @type {(type: string, options: Record<string, any>) => [algorithm: string, bits?: number, exponent?: number]} */
function parametersOf(type, { modulusLength, publicExponent, namedCurve, paramEncoding }) {
  switch (type) {
    case "rsa":
      return ["RSA", integer("options.modulusLength", modulusLength, 0, MAX_UINT32), integer("options.publicExponent", publicExponent ?? USUAL_EXPONENT, 0, MAX_UINT32)];
    case "ec":
      if (paramEncoding === "explicit") throw unsupported("A curve with explicit parameters", 'use the paramEncoding "named"');
      if ((paramEncoding ?? "named") !== "named") throw wrongValue("options.paramEncoding", paramEncoding);
      return [Object.hasOwn(CURVES, text("options.namedCurve", namedCurve)) ? namedCurve : findCurve(namedCurve)];
    case "ed25519":
      return ["Ed25519"];
    case "x25519":
      return ["X25519"];
    default:
      throw LACKING.includes(type) ? unsupported(`The key type ${type}`, "use rsa, ec, ed25519 or x25519") : wrongValue("type", type);
  }
}

/** Checks the arguments, and returns the work that makes the public and the private key. @param {unknown} type @param {unknown} given */
function prepare(type, given = {}) {
  const [kind, options] = [text("type", type), record("options", given)];
  const [writePublic, writePrivate] = ["publicKeyEncoding", "privateKeyEncoding"].map((name) => {
    const encoding = options[name] ?? undefined;
    if (encoding === undefined) return toKeyObject;
    if (typeof encoding !== "object") throw wrongValue(`options.${name}`, encoding);
    return require("./key-output.js").writer(encoding, kind, name === "privateKeyEncoding");
  });
  const parameters = parametersOf(kind, options);
  return () => {
    const key = AsymmetricKey.generate(...parameters);
    return [writePublic(key.publicHalf), writePrivate(key)];
  };
}

/** @param {unknown} type @param {unknown} [options] */
function generateKeyPairSync(type, options) {
  const [publicKey, privateKey] = prepare(type, options)();
  return { publicKey, privateKey };
}

/** @param {unknown} type @param {unknown} options @param {unknown} [callback] */
function generateKeyPair(type, options, callback) {
  if (typeof options === "function") report(options, prepare(type));
  else report(callback, prepare(type, options));
}

module.exports = { findCurve, generateKeyPair, generateKeyPairSync, getCurves };
