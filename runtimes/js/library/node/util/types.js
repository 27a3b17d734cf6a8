// Telling built-in kinds of object apart.
"use strict";

const { isProxy, isPromise } = require("../../internal/native.js").group("types");

/** @typedef {(value: any) => boolean} Test */

/** @type {(...tags: string[]) => Test} */
const tagged = (...tags) => (value) => Object(value) === value && tags.includes(Object.prototype.toString.call(value).slice(8, -1));
/** @type {(Kind: Function) => Test} */
const instance = (Kind) => (value) => value instanceof Kind;

const TYPED_ARRAYS = ["Int8", "Uint8", "Uint8Clamped", "Int16", "Uint16", "Int32", "Uint32", "Float32", "Float64", "BigInt64", "BigUint64"];
const BOXES = ["Boolean", "Number", "String", "Symbol", "BigInt"];
const CLASSES = [ArrayBuffer, SharedArrayBuffer, DataView, Date, RegExp, Map, Set, WeakMap, WeakSet];

/** @type {Record<string, Test>} */
module.exports = {
  ...Object.fromEntries(TYPED_ARRAYS.map((kind) => [`is${kind}Array`, instance(Reflect.get(globalThis, `${kind}Array`))])),
  ...Object.fromEntries(BOXES.map((kind) => [`is${kind}Object`, tagged(kind)])),
  ...Object.fromEntries(CLASSES.map((Kind) => [`is${Kind.name}`, instance(Kind)])),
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
  isTypedArray: (value) => ArrayBuffer.isView(value) && !(value instanceof DataView),
};
