// Node's Buffer: the ways to make one. Each has its own memory, since there is no pool.
"use strict";

const { ENCODINGS, encode, find, named } = require("../buffer/encodings.js");
const { checked, compare, methods, part } = require("../buffer/ranges.js");
const native = require("../internal/native.js");

const { utf8Length } = native.group("codec");
const errors = () => require("../internal/errors.js");
const { construct } = Reflect;
const { isView } = ArrayBuffer;
const { set, subarray } = Uint8Array.prototype;

const MAX_LENGTH = Number.MAX_SAFE_INTEGER;
/** The engine's limits. */
const [MOST_BYTES, MAX_STRING_LENGTH] = [2 ** 31 - 1, 2 ** 30 - 1];
let inspectMaxBytes = 50;
/** Finding the caller is slow, so only the first calls of the constructor are looked at. */
let callersToCheck = 20;

/** Node warns of the constructor once, unless it is a dependency that calls it. */
function warnOfConstructor() {
  callersToCheck--;
  if (/(?:^|[\\/])node_modules[\\/]/.test(require("../util/call-sites.js")(1)[0]?.scriptName ?? "")) return;
  callersToCheck = 0;
  process.emitWarning("Buffer() is deprecated due to security and usability issues. Please use the Buffer.alloc(), Buffer.allocUnsafe(), or Buffer.from() methods instead.", "DeprecationWarning", "DEP0005");
}

/** @param {any} value @param {any} [encoding] @param {number} [length] @returns {any} */
function Buffer(value, encoding, length) {
  if (callersToCheck > 0) warnOfConstructor();
  if (typeof value !== "number") return from(value, encoding, length);
  if (typeof encoding === "string") throw errors().wrongType("string", "of type string", value);
  return allocUnsafe(value);
}

/** Inherited methods such as `map` make their results with this, and so skip the checks of `Buffer`. */
class Species extends Uint8Array {}
Buffer.prototype = Object.defineProperty(Species.prototype, "constructor", { value: Buffer, enumerable: false });
Object.setPrototypeOf(Object.defineProperty(Buffer, Symbol.species, { value: Species, configurable: true }), Uint8Array);

/** @type {(name: string, value: any, most: number) => void} */
function checkSize(name, value, most) {
  errors().checkType(name, value, "number");
  if (!(value >= 0 && value <= most)) throw errors().notInRange(name, most === Infinity ? ">= 0" : `>= 0 && <= ${most}`, value);
}

/** @param {number} size @returns {any} */
function allocUnsafe(size) {
  if (typeof size === "number" && size >= 0 && size <= MOST_BYTES) return construct(Uint8Array, [size], Buffer);
  checkSize("size", size, MAX_LENGTH);
  throw new RangeError("Array buffer allocation failed");
}

/** @param {unknown} value @returns {value is ArrayBuffer} */
const isArrayBuffer = (value) => native.group("types").className(value)?.endsWith("ArrayBuffer") === true;

/** @param {ArrayBuffer} memory @param {any} offset @param {any} length */
function over(memory, offset, length) {
  offset = +offset || 0;
  if (offset > memory.byteLength) throw errors().outOfBounds("offset");
  if (length !== undefined && (length = length > 0 ? +length : 0) > memory.byteLength - offset) throw errors().outOfBounds("length");
  return construct(Uint8Array, [memory, offset, length], Buffer);
}

/** @param {ArrayLike<any>} items */
function copyOf(items) {
  const bytes = construct(Uint8Array, [items.length > 0 ? items.length : 0], Buffer);
  if (bytes.length > 0) set.call(bytes, items);
  return bytes;
}

/** @param {any} value @param {any} [encoding] @param {number} [length] @returns {any} */
function from(value, encoding, length) {
  if (typeof value === "string") return Object.setPrototypeOf(encode(value, encoding && typeof encoding === "string" ? (ENCODINGS[encoding] ?? named(encoding)) : "utf8"), Buffer.prototype);
  if (typeof value === "object" && value !== null) {
    if (value instanceof Uint8Array || Array.isArray(value)) return copyOf(value);
    if (isArrayBuffer(value)) return over(value, encoding, length);
    const inner = value.valueOf?.();
    if (inner !== value && (typeof inner === "string" || (typeof inner === "object" && inner !== null))) return from(inner, encoding, length);
    if (value.length !== undefined || isArrayBuffer(value.buffer)) return copyOf(typeof value.length === "number" ? value : []);
    if (value.type === "Buffer" && Array.isArray(value.data)) return copyOf(value.data);
    const text = typeof value[Symbol.toPrimitive] === "function" && value[Symbol.toPrimitive]("string");
    if (typeof text === "string") return from(text, encoding);
  }
  throw errors().wrongType("first argument", "of type string or an instance of Buffer, ArrayBuffer, or Array or an Array-like Object", value);
}

Object.assign(Buffer, {
  poolSize: 8192,
  from,

  /** @param {any} view @param {number} [offset] @param {number} [length] */
  copyBytesFrom(view, offset, length) {
    if (!require("./util/types.js").isTypedArray(view)) throw errors().wrongType("view", "an instance of TypedArray", view);
    if (view.length === 0) return allocUnsafe(0);
    const start = offset === undefined ? 0 : errors().integer("offset", offset, 0, Number.MAX_SAFE_INTEGER);
    const count = length === undefined || start >= view.length ? Infinity : errors().integer("length", length, 0, Number.MAX_SAFE_INTEGER);
    return copyOf(part(view, start * view.BYTES_PER_ELEMENT, Math.min(start + count, view.length) * view.BYTES_PER_ELEMENT));
  },

  /** @param {number[]} bytes */
  of: (...bytes) => copyOf(bytes),

  /** @param {number} size @param {unknown} [fill] @param {string} [encoding] */
  alloc: function alloc(size, fill, encoding) {
    const bytes = allocUnsafe(size);
    return fill === undefined || fill === 0 || bytes.length === 0 ? bytes : methods.fill.call(bytes, fill, 0, bytes.length, encoding);
  },
  allocUnsafe,
  allocUnsafeSlow: allocUnsafe,
  /** @param {unknown} value */
  isBuffer: (value) => value instanceof Buffer,
  compare,
  /** @param {unknown} encoding */
  isEncoding: (encoding) => typeof encoding === "string" && find(encoding) !== undefined,

  /** @param {Uint8Array[]} list @param {number} [length] */
  concat(list, length) {
    if (!Array.isArray(list)) throw errors().wrongType("list", "an instance of Array", list);
    if (list.length === 0) return allocUnsafe(0);
    if (length !== undefined && length >>> 0 !== length) errors().integer("length", length, 0, Number.MAX_SAFE_INTEGER);
    let total = 0;
    for (let index = 0; index < list.length; index++) total += (list[index] instanceof Uint8Array ? list[index] : checked(`list[${index}]`, list[index])).length;
    const room = length ?? total;
    const whole = allocUnsafe(room);
    for (let index = 0, at = 0; index < list.length && at < room; index++) {
      const bytes = list[index];
      const end = at + bytes.length;
      set.call(whole, end > room ? part(bytes, 0, room - at) : bytes, at);
      at = end;
    }
    return whole;
  },

  /** @param {any} value @param {string} [encoding] */
  byteLength(value, encoding) {
    if (typeof value !== "string") {
      if (isView(value) || isArrayBuffer(value)) return value.byteLength;
      throw errors().wrongType("string", "of type string or an instance of Buffer or ArrayBuffer", value);
    }
    const name = encoding && find(encoding);
    if (!name || name === "utf8") return utf8Length(value);
    // Node assumes that the text is well formed, and does not decode it.
    if (name === "base64" || name === "base64url") return ((value.length - (value.endsWith("==") ? 2 : Number(value.endsWith("=")))) * 3) >>> 2;
    return name === "hex" ? value.length >>> 1 : value.length * (name === "utf16le" ? 2 : 1);
  },
});

/** @this {Uint8Array} @param {any} [start] @param {any} [end] */
function slice(start = 0, end) {
  if (end === undefined) end = this.length;
  if (start >>> 0 === start && end >>> 0 === end && start <= end && end <= this.length) return construct(Uint8Array, [this.buffer, this.byteOffset + start, end - start], Buffer);
  return Object.setPrototypeOf(subarray.call(this, start, end), Buffer.prototype);
}

/** @this {Uint8Array} @param {number} [_] @param {any} [options] */
function inspect(_, options) {
  const rest = this.length - inspectMaxBytes;
  const hex = native.group("codec").decode(part(this, 0, Math.min(this.length, inspectMaxBytes)), "hex").replace(/..(?!$)/g, "$& ");
  const properties = options ? require("../internal/inspect.js").inspectProperties(this, options) : "";
  return `<${this.constructor.name} ${hex}${rest > 0 ? ` ... ${rest} more byte${rest > 1 ? "s" : ""}` : ""}${properties && this.length > 0 ? ", " : ""}${properties}>`;
}

Object.assign(Buffer.prototype, require("../buffer/numbers.js"), require("../buffer/text.js"), methods, {
  [Symbol.for("nodejs.util.inspect.custom")]: inspect,
  inspect,
  slice,
  subarray: slice,
  /** @this {Uint8Array} */
  toJSON() {
    return { type: "Buffer", data: Array.from(this) };
  },
});
for (const [old, name] of [["parent", "buffer"], ["offset", "byteOffset"]]) {
  Object.defineProperty(Buffer.prototype, old, {
    enumerable: true,
    get() {
      return isView(this) ? Reflect.get(this, name) : undefined;
    },
  });
}

/** @param {number} size */
function SlowBuffer(size) {
  return allocUnsafe(size);
}
Object.setPrototypeOf(Object.setPrototypeOf(SlowBuffer, Uint8Array).prototype, Uint8Array.prototype);

module.exports = {
  Buffer: /** @type {any} */ (Buffer),
  SlowBuffer,
  atob,
  btoa,
  constants: Object.freeze({ MAX_LENGTH, MAX_STRING_LENGTH }),
  kMaxLength: MAX_LENGTH,
  kStringMaxLength: MAX_STRING_LENGTH,
  /** @param {unknown} input */
  isAscii: (input) => require("../buffer/whole.js").isAscii(input),
  /** @param {unknown} input */
  isUtf8: (input) => require("../buffer/whole.js").isUtf8(input),
  /** @param {string} url */
  resolveObjectURL: (url) => require("../web/local-urls.js").resolveObjectURL(url),
  /** @type {(source: unknown, from: unknown, to: unknown) => Uint8Array} */
  transcode: (source, fromEncoding, toEncoding) => require("../buffer/whole.js").transcode(source, fromEncoding, toEncoding),
  get INSPECT_MAX_BYTES() {
    return inspectMaxBytes;
  },
  set INSPECT_MAX_BYTES(most) {
    checkSize("INSPECT_MAX_BYTES", most, Infinity);
    inspectMaxBytes = most;
  },
  get Blob() {
    return Blob;
  },
  get File() {
    return File;
  },
};
