// structuredClone. npm's polyfills lose holes, views' offsets and errors' causes.
"use strict";

const ERRORS = [EvalError, RangeError, ReferenceError, SyntaxError, TypeError, URIError];
const IMMUTABLE = ["Blob", "File", "CryptoKey", "KeyObject"];
const UNCLONABLE = ["Promise", "WeakMap", "WeakSet", "WeakRef", "Generator", "Symbol", "ReadableStream", "WritableStream", "TransformStream", "MessagePort", "URL", "URLSearchParams", "Headers", "Request", "Response", "FormData", "Array Iterator", "Map Iterator", "Set Iterator"];

/**
 * The copy, still without the values inside it.
 * @param {any} value
 * @param {(value: unknown) => any} clone
 */
function shell(value, clone) {
  if (Array.isArray(value)) return Object.assign([], { length: value.length });
  if (value instanceof ArrayBuffer) return value.slice(0);
  if (value instanceof SharedArrayBuffer) return value;
  if (value instanceof DataView) return new DataView(clone(value.buffer), value.byteOffset, value.byteLength);
  if (ArrayBuffer.isView(value)) return new (Reflect.get(globalThis, Reflect.get(value, Symbol.toStringTag)))(clone(value.buffer), value.byteOffset, Reflect.get(value, "length"));
  if (value instanceof Date) return new Date(value.getTime());
  if (value instanceof RegExp) return new RegExp(value.source, value.flags);
  if (value instanceof Map) return new Map();
  if (value instanceof Set) return new Set();
  if (value instanceof DOMException) return new DOMException(value.message, value.name);
  if (value instanceof Error) return new (ERRORS.find((Kind) => Kind.name === value.name) ?? Error)(value.message);
  return [Boolean, Number, String, BigInt].some((Kind) => value instanceof Kind) ? Object(value.valueOf()) : {};
}

/**
 * @param {unknown} original
 * @param {{ transfer?: Iterable<ArrayBuffer> }} [options]
 */
function structuredClone(original, options = undefined) {
  const copies = new Map();
  /** @param {any} value */
  function clone(value) {
    const tag = value?.[Symbol.toStringTag];
    if (typeof value === "function" || UNCLONABLE.includes(tag)) throw new DOMException(`${typeof value === "object" ? `#<${tag}>` : String(value)} could not be cloned.`, "DataCloneError");
    if (typeof value !== "object" || value === null || IMMUTABLE.includes(tag)) return value;
    if (copies.has(value)) return copies.get(value);
    const copy = shell(value, clone);
    copies.set(value, copy);
    /** @type {(key: string, enumerable: boolean) => void} */
    const copyProperty = (key, enumerable) => Object.defineProperty(copy, key, { value: clone(value[key]), enumerable, writable: true, configurable: true });
    if (copy instanceof Map) for (const [key, entry] of value) copy.set(clone(key), clone(entry));
    else if (copy instanceof Set) for (const entry of value) copy.add(clone(entry));
    else if (copy instanceof Error) for (const key of ["stack", "cause"].filter((name) => name in value)) copyProperty(key, false);
    else if (Array.isArray(copy) || copy.constructor === Object) for (const key of Object.keys(value)) copyProperty(key, true);
    return copy;
  }
  const transferred = [...(options?.transfer ?? [])];
  if (!transferred.every((item) => item instanceof ArrayBuffer)) throw new DOMException("Only an ArrayBuffer can be transferred in Scission's nodejs environment", "DataCloneError");
  const copy = clone(original);
  for (const buffer of transferred) buffer.transfer();
  return copy;
}

module.exports = { structuredClone };
