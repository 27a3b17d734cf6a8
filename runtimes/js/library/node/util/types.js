// Telling built-in kinds of object apart.
"use strict";

const { isProxy, isPromise } = require("../../internal/native.js").group("types");

/** @typedef {(value: any) => boolean} Test */

/** @type {(...tags: string[]) => Test} */
const tagged = (...tags) => (value) => Object(value) === value && tags.includes(Object.prototype.toString.call(value).slice(8, -1));
/**
 * Tells an object by a method or getter that works only on its kind, since a prototype or a tag can be borrowed.
 * @type {(Kind: Function, member: string) => Test}
 */
const branded = ({ prototype }, member) => (value) => {
  if (typeof value !== "object" || value === null || value === prototype) return false;
  // Throwing is slow, so plain objects and arrays are ruled out first.
  if (Object.getPrototypeOf(value) === Object.prototype || Array.isArray(value)) return false;
  try {
    const found = Reflect.get(prototype, member, value);
    if (typeof found === "function") found.call(value);
    return true;
  } catch {
    return false;
  }
};
/** @type {(value: unknown) => string | undefined} */
const typedArrayName = (value) => Reflect.get(Uint8Array.prototype, Symbol.toStringTag, value);

const TYPED_ARRAYS = ["Int8", "Uint8", "Uint8Clamped", "Int16", "Uint16", "Int32", "Uint32", "Float16", "Float32", "Float64", "BigInt64", "BigUint64"];
const BOXES = ["Boolean", "Number", "String", "Symbol", "BigInt"];
const BRANDS = { ArrayBuffer: "byteLength", SharedArrayBuffer: "byteLength", DataView: "buffer", Date: "getTime", RegExp: "source", Map: "size", Set: "size", WeakMap: "has", WeakSet: "has" };

/** @type {Record<string, Test>} */
module.exports = {
  ...Object.fromEntries(TYPED_ARRAYS.map((kind) => [`is${kind}Array`, (/** @type {unknown} */ value) => typedArrayName(value) === `${kind}Array`])),
  ...Object.fromEntries(BOXES.map((kind) => [`is${kind}Object`, tagged(kind)])),
  ...Object.fromEntries(Object.entries(BRANDS).map(([name, member]) => [`is${name}`, branded(Reflect.get(globalThis, name), member)])),
  isAnyArrayBuffer: tagged("ArrayBuffer", "SharedArrayBuffer"),
  isArgumentsObject: tagged("Arguments"),
  isArrayBufferView: ArrayBuffer.isView,
  isAsyncFunction: tagged("AsyncFunction", "AsyncGeneratorFunction"),
  isBoxedPrimitive: tagged(...BOXES),
  isCryptoKey: tagged("CryptoKey"),
  isExternal: () => false,
  isGeneratorFunction: tagged("GeneratorFunction", "AsyncGeneratorFunction"),
  isGeneratorObject: tagged("Generator", "AsyncGenerator"),
  isKeyObject: tagged("KeyObject"),
  isMapIterator: tagged("Map Iterator"),
  isModuleNamespaceObject: tagged("Module"),
  isNativeError: Error.isError,
  isPromise,
  isProxy,
  isSetIterator: tagged("Set Iterator"),
  isTypedArray: (value) => typedArrayName(value) !== undefined,
};
