// Node's key objects. Every user of node:crypto loads this file, so the code for public keys is required on first use.
"use strict";

const { decode, isBinary, toBuffer, toBytes } = require("../internal/bytes.js");
const { coded, wrongType, wrongValue } = require("../internal/errors.js");
const { CryptoKey, stateOf, typeOf } = require("./crypto-key.js");

/** @typedef {import("./crypto-key.js").Material} Material */

/** @type {WeakMap<object, any>} */
const materials = new WeakMap();

/** Returns nothing unless the value is a KeyObject or a CryptoKey. @type {(key: any) => Material | undefined} */
const materialOf = (key) => (key instanceof CryptoKey ? stateOf(key).material : materials.get(key));

class KeyObject {
  /** @param {Material} material */
  constructor(material) {
    if (typeof material !== "object") throw wrongType("handle", "of type object", undefined);
    materials.set(this, material);
  }

  /** @param {unknown} key */
  static from(key) {
    return toKeyObject(stateOf(key).material);
  }

  get type() {
    return typeOf(materials.get(this));
  }

  /** @param {unknown} other @returns {boolean} */
  equals(other) {
    if (!(other instanceof KeyObject)) throw wrongType("otherKeyObject", "a KeyObject", other);
    if (this.type !== other.type) return false;
    const [own, others] = [materials.get(this), materials.get(other)];
    return this.type === "secret" ? require("../internal/native.js").group("crypto").equal(own, others) : own.equals(others);
  }

  /** @param {unknown} algorithm @param {unknown} extractable @param {unknown} usages */
  toCryptoKey(algorithm, extractable, usages) {
    return require("./subtle/keys.js").fromMaterial(materials.get(this), algorithm, extractable, usages);
  }

  get [Symbol.toStringTag]() {
    return "KeyObject";
  }
}

class SecretKeyObject extends KeyObject {
  get symmetricKeySize() {
    return materials.get(this).length;
  }

  /** @param {{ format?: string }} options */
  export(options = {}) {
    if (typeof options !== "object") throw wrongType("options", "of type object", options);
    if (options.format === "jwk") return { kty: "oct", k: decode(materials.get(this), "base64url") };
    if ((options.format ?? "buffer") !== "buffer") throw wrongValue("options.format", options.format);
    return toBuffer(materials.get(this).slice());
  }
}

class AsymmetricKeyObject extends KeyObject {
  get asymmetricKeyType() {
    return materials.get(this).kind;
  }

  get asymmetricKeyDetails() {
    return materials.get(this).details;
  }

  /** @param {unknown} options */
  export(options) {
    const key = materials.get(this);
    return require("./key-output.js").writer(options, key.kind, key.isPrivate)(key);
  }
}

class PublicKeyObject extends AsymmetricKeyObject {}
class PrivateKeyObject extends AsymmetricKeyObject {}

const CLASSES = { secret: SecretKeyObject, public: PublicKeyObject, private: PrivateKeyObject };

/** @type {(material: Material) => KeyObject} */
const toKeyObject = (material) => new CLASSES[typeOf(material)](material);

/** @type {(found: string, expected: string) => Error} */
const wrongKeyType = (found, expected) => coded(TypeError, "ERR_CRYPTO_INVALID_KEY_OBJECT_TYPE", `Invalid key object type ${found}, expected ${expected}.`);

/** @param {unknown} key @param {string} [encoding] */
function secretOf(key, encoding) {
  const material = typeof key === "string" || isBinary(key) ? undefined : materialOf(key);
  if (!material) return toBytes(key, encoding, "key");
  if (!(material instanceof Uint8Array)) throw wrongKeyType(typeOf(material), "secret");
  return material;
}

module.exports = { KeyObject, materialOf, secretOf, toKeyObject, wrongKeyType };
