// structuredClone. npm's polyfills lose holes, views' offsets and errors' causes.
"use strict";

const { TRANSFER, isObject, missing, toDictionary } = require("./webidl.js");

const { className } = require("../internal/native.js").group("types");

const ERRORS = [EvalError, RangeError, ReferenceError, SyntaxError, TypeError, URIError];
const WRAPPERS = { Boolean, Number, String, BigInt };
const IMMUTABLE = ["CryptoKey", "KeyObject"];
const UNCLONABLE = ["ReadableStream", "WritableStream", "TransformStream", "MessagePort", "URL", "URLSearchParams", "Headers", "Request", "Response", "FormData"];

/** @param {string} message */
const refusal = (message) => new DOMException(message, "DataCloneError");

/** @param {any} value an array, or an object of a class that is written in JavaScript */
function shellOfObject(value) {
  if (Array.isArray(value)) return Object.assign([], { length: value.length });
  const tag = value[Symbol.toStringTag];
  if (UNCLONABLE.includes(tag)) throw refusal(`#<${tag}> could not be cloned.`);
  if (IMMUTABLE.includes(tag)) return value;
  if (tag !== "Blob" && tag !== "File") return undefined;
  const { Blob, File, bytesOf } = require("./blob.js");
  if (!bytesOf(value)) return undefined;
  return value instanceof File ? new File([value], value.name, value) : new Blob([value], value);
}

/**
 * The copy, still without the values inside it. Returns nothing for an object that has only its properties to copy.
 * @param {any} value
 * @param {string} kind the engine's class, which is the same in every realm
 * @param {(value: unknown) => any} clone
 */
function shell(value, kind, clone) {
  if (ArrayBuffer.isView(value)) {
    const { buffer, byteOffset, byteLength, length = byteLength } = /** @type {any} */ (value);
    return new (Reflect.get(globalThis, kind))(clone(buffer), byteOffset, length);
  }
  switch (kind) {
    case "Object":
      return shellOfObject(value);
    case "ArrayBuffer": {
      if (value.detached) throw refusal("An ArrayBuffer is detached and could not be cloned.");
      const copy = new ArrayBuffer(value.byteLength, value.resizable ? value : undefined);
      new Uint8Array(copy).set(new Uint8Array(value));
      return copy;
    }
    case "SharedArrayBuffer":
      return value;
    case "Date":
      return new Date(Date.prototype.getTime.call(value));
    case "RegExp":
      return new RegExp(value.source, value.flags);
    case "Map":
      return new Map();
    case "Set":
      return new Set();
    case "DOMException":
      return new DOMException(value.message, value.name);
    case "Error":
      return new (ERRORS.find((Kind) => Kind.name === value.name) ?? Error)(Object.getOwnPropertyDescriptor(value, "message")?.value);
    default:
      if (!(kind in WRAPPERS)) throw refusal(`#<${kind}> could not be cloned.`);
      return Object(Reflect.get(WRAPPERS, kind).prototype.valueOf.call(value));
  }
}

/**
 * @param {any} value
 * @param {Map<unknown, unknown>} copies
 */
function cloneValue(value, copies) {
  if (typeof value === "function" || typeof value === "symbol") throw refusal(`${String(value)} could not be cloned.`);
  if (typeof value !== "object" || value === null) return value;
  if (copies.has(value)) return copies.get(value);
  const kind = Object.getPrototypeOf(value) === Object.prototype || Array.isArray(value) ? "Object" : (className(value) ?? "Object");
  const special = shell(value, kind, (part) => cloneValue(part, copies));
  const copy = special ?? {};
  copies.set(value, copy);
  if (kind === "Map") for (const [key, entry] of Array.from(Map.prototype.entries.call(value))) copy.set(cloneValue(key, copies), cloneValue(entry, copies));
  else if (kind === "Set") for (const entry of Array.from(Set.prototype.values.call(value))) copy.add(cloneValue(entry, copies));
  else if (kind === "Error") for (const key of ["stack", "cause"].filter((name) => name in value)) define(copy, key, cloneValue(value[key], copies), false);
  else if (!special || Array.isArray(copy)) {
    for (const key of Object.keys(value)) {
      // An assignment is much faster, but would call an inherited setter.
      if (key in copy) define(copy, key, cloneValue(value[key], copies), true);
      else copy[key] = cloneValue(value[key], copies);
    }
  }
  return copy;
}

/** @type {(object: object, key: string, value: unknown, enumerable: boolean) => void} */
const define = (object, key, value, enumerable) => Object.defineProperty(object, key, { value, enumerable, writable: true, configurable: true });

/**
 * Returns the copy of a value, and the successors of the objects that were transferred with it.
 * @param {unknown} value
 * @param {any} transfer
 */
function cloneWithTransfer(value, transfer = []) {
  if (!isObject(transfer) || !transfer[Symbol.iterator]) throw require("../internal/errors.js").wrongType("options.transfer", "a sequence", transfer);
  const items = [...transfer];
  if (!items.every(isObject)) throw require("../internal/errors.js").wrongType("options.transfer", "a sequence of objects", transfer);
  if (new Set(items).size < items.length) throw refusal("Transfer list contains a duplicate.");
  const buffers = items.filter((item) => className(item) === "ArrayBuffer");
  const others = items.filter((item) => className(item) !== "ArrayBuffer");
  const successors = others.map((item) => item[TRANSFER]?.());
  if (buffers.some((buffer) => buffer.detached) || successors.includes(undefined)) throw refusal("Found invalid value in transferList.");
  const copies = new Map(others.map((item, index) => [item, successors[index]]));
  const copy = cloneValue(value, copies);
  for (const buffer of buffers) buffer.transfer(0);
  return { copy, successors };
}

/**
 * @param {unknown} value
 * @param {unknown} [options]
 */
function structuredClone(value, options = undefined) {
  if (arguments.length < 1) throw missing("value");
  // `values.map(structuredClone)` passes an index.
  return options === undefined || typeof options === "number" ? cloneValue(value, new Map()) : cloneWithTransfer(value, toDictionary(options).transfer).copy;
}

module.exports = { cloneWithTransfer, structuredClone };
