// Telling built-in kinds of object apart. The engine is asked, since a prototype or a tag can be borrowed.
"use strict";

const { className, isProxy, isPromise } = require("../../internal/native.js").group("types");

/** @typedef {(value: any) => boolean} Test */

/** @type {(...names: string[]) => Test} */
const oneOf = (...names) => (value) => names.includes(className(value) ?? "");
/** @type {(tag: string) => Test} */
const tagged = (tag) => (value) => typeof value === "object" && value !== null && !isProxy(value) && value[Symbol.toStringTag] === tag;

const TYPED_ARRAYS = ["Int8", "Uint8", "Uint8Clamped", "Int16", "Uint16", "Int32", "Uint32", "Float16", "Float32", "Float64", "BigInt64", "BigUint64"].map((kind) => `${kind}Array`);
const CLASSES = [...TYPED_ARRAYS, "ArrayBuffer", "SharedArrayBuffer", "DataView", "Date", "RegExp", "Map", "Set", "WeakMap", "WeakSet"];
const BOXES = ["Boolean", "Number", "String", "Symbol", "BigInt"];
const isModule = tagged("Module");

/** @type {Record<string, Test>} */
module.exports = {
  ...Object.fromEntries(CLASSES.map((name) => [`is${name}`, oneOf(name)])),
  ...Object.fromEntries(BOXES.map((name) => [`is${name}Object`, oneOf(name)])),
  isAnyArrayBuffer: oneOf("ArrayBuffer", "SharedArrayBuffer"),
  isArgumentsObject: oneOf("Arguments"),
  isArrayBufferView: ArrayBuffer.isView,
  isAsyncFunction: oneOf("AsyncFunction", "AsyncGeneratorFunction"),
  isBoxedPrimitive: oneOf(...BOXES),
  isCryptoKey: tagged("CryptoKey"),
  isExternal: () => false,
  isGeneratorFunction: oneOf("GeneratorFunction", "AsyncGeneratorFunction"),
  isGeneratorObject: oneOf("Generator", "AsyncGenerator"),
  isKeyObject: tagged("KeyObject"),
  isMapIterator: oneOf("Map Iterator"),
  // The engine calls this class Object. What bundlers make in its likeness can be extended.
  isModuleNamespaceObject: (value) => className(value) === "Object" && !isProxy(value) && !Object.isExtensible(value) && Object.getPrototypeOf(value) === null && isModule(value),
  isNativeError: oneOf("Error"),
  isPromise,
  isProxy,
  isSetIterator: oneOf("Set Iterator"),
  isTypedArray: oneOf(...TYPED_ARRAYS),
};
