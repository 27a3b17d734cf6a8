// Web Crypto's keys. What a key may do is kept where the function's code cannot change it.
"use strict";

const { coded, wrongType } = require("../internal/errors.js");

/** @typedef {Uint8Array<ArrayBuffer> | InstanceType<typeof import("./asymmetric-key.js").AsymmetricKey>} Material A secret, or half of a pair. */
/** @typedef {{ material: any, type: string, algorithm: any, extractable: boolean, usages: string[] }} KeyState */

/** @type {WeakMap<object, KeyState>} */
const states = new WeakMap();

/** @param {any} key */
function stateOf(key) {
  const state = states.get(key);
  if (!state) throw wrongType("key", "a CryptoKey", key);
  return state;
}

class CryptoKey {
  constructor() {
    throw coded(TypeError, "ERR_ILLEGAL_CONSTRUCTOR", "Illegal constructor");
  }

  get type() {
    return stateOf(this).type;
  }

  get extractable() {
    return stateOf(this).extractable;
  }

  get algorithm() {
    return stateOf(this).algorithm;
  }

  get usages() {
    return [...stateOf(this).usages];
  }

  get [Symbol.toStringTag]() {
    return "CryptoKey";
  }

  /** @param {number} _depth @param {object} options @param {Function} inspect */
  [Symbol.for("nodejs.util.inspect.custom")](_depth, options, inspect) {
    const { type, extractable, algorithm, usages } = this;
    return `CryptoKey ${inspect({ type, extractable, algorithm, usages }, options)}`;
  }
}

/** @param {Material} material */
const typeOf = (material) => (material instanceof Uint8Array ? "secret" : material.isPrivate ? "private" : "public");

/** @type {(material: Material, algorithm: object, extractable: boolean, usages: string[]) => CryptoKey} */
function toCryptoKey(material, algorithm, extractable, usages) {
  const [key, type] = [Object.create(CryptoKey.prototype), typeOf(material)];
  if (type !== "public" && usages.length === 0) throw new DOMException(`A ${type} key needs at least one usage`, "SyntaxError");
  states.set(key, { material, type, algorithm, extractable, usages });
  return key;
}

module.exports = { CryptoKey, stateOf, toCryptoKey, typeOf };
