// Public and private keys as JSON Web Keys.
"use strict";

const { decode, encode } = require("../internal/bytes.js");
const { unsupported, wrongValue } = require("../internal/errors.js");
const { AsymmetricKey, CURVES } = require("./asymmetric-key.js");
const { failingAs, record, text } = require("./calls.js");

/** For each `kty`: the public numbers, the private ones, and the curves. @type {Record<string, string[][]>} */
const KEY_TYPES = {
  RSA: [["n", "e"], ["d", "p", "q", "dp", "dq", "qi"]],
  EC: [["x", "y"], ["d"], Object.keys(CURVES)],
  OKP: [["x"], ["d"], ["Ed25519", "X25519"]],
};

/** Reads only the public numbers, unless `isPrivate`. @param {unknown} given @param {boolean} isPrivate */
function fromJwk(given, isPrivate) {
  const jwk = record("key.key", given);
  if (!Object.hasOwn(KEY_TYPES, jwk.kty)) throw wrongValue("key.kty", jwk.kty);
  const [publicNames, privateNames, curves] = KEY_TYPES[jwk.kty];
  if (curves && !curves.includes(text("key.crv", jwk.crv))) throw jwk.crv.endsWith("448") ? unsupported(jwk.crv, "use Ed25519 or X25519") : wrongValue("key.crv", jwk.crv);
  const names = isPrivate ? [...publicNames, ...privateNames] : publicNames;
  const fields = Object.fromEntries(names.map((name) => [name, encode(text(`key.${name}`, jwk[name]), "base64url")]));
  // Node derives the public half of these keys, whatever `x` says.
  const used = jwk.kty === "OKP" && isPrivate ? { d: fields.d } : fields;
  return failingAs(TypeError, "ERR_CRYPTO_INVALID_JWK", () => AsymmetricKey.fromFields(curves ? jwk.crv : "RSA", used));
}

/** The members come in Node's order, so that the JSON is the same. @param {InstanceType<typeof import("./asymmetric-key.js").AsymmetricKey>} key */
function toJwk({ algorithm, fields }) {
  /** @param {string[]} names */
  const numbers = (...names) => Object.fromEntries(names.filter((name) => name in fields).map((name) => [name, decode(fields[name], "base64url")]));
  if (algorithm === "RSA") return { kty: "RSA", ...numbers(...KEY_TYPES.RSA.flat()) };
  if (algorithm in CURVES) return { kty: "EC", ...numbers("x", "y"), crv: algorithm, ...numbers("d") };
  return { crv: algorithm, ...numbers("d", "x"), kty: "OKP" };
}

module.exports = { fromJwk, toJwk };
