// Buffer's methods that compare, copy, fill, search and swap.
"use strict";

const { encode, find, named } = require("./encodings.js");
const native = require("../internal/native.js").group("bytes");

const errors = () => require("../internal/errors.js");
const { fill, indexOf: indexOfByte, set } = Uint8Array.prototype;
const { isView } = ArrayBuffer;

/** This holds for an array of another realm too. @param {any} value @returns {value is Uint8Array} */
const isBytes = (value) => isView(value) && (value instanceof Uint8Array || Reflect.get(Uint8Array.prototype, Symbol.toStringTag, value) === "Uint8Array");

/** @type {(name: string, value: unknown) => Uint8Array} */
function checked(name, value) {
  if (isBytes(value)) return value;
  throw errors().wrongType(name, "an instance of Buffer or Uint8Array", value);
}

/** A plain view, which is much cheaper to make than a Buffer. @type {(bytes: ArrayBufferView, start?: number, end?: number) => Uint8Array} */
const part = (bytes, start = 0, end = bytes.byteLength) => new Uint8Array(bytes.buffer, bytes.byteOffset + Math.min(start, bytes.byteLength), Math.max(end - start, 0));

/** @type {(name: string, value: any, usual: number, most?: number) => number} */
const index = (name, value, usual, most = Number.MAX_SAFE_INTEGER) => (value === undefined ? usual : value >>> 0 === value && value <= most ? value : errors().integer(name, value, 0, most));

/** `copy` takes anything for a position, and reads what is not a number as 0. @type {(name: string, value: any, most?: number) => number} */
function looseIndex(name, value, most) {
  const at = Number.isInteger(value) ? value : Math.abs(value) <= Number.MAX_SAFE_INTEGER ? Math.floor(value) : 0;
  if (at < 0 || at > (most ?? at)) throw errors().notInRange(name, most === undefined ? ">= 0" : `>= 0 && <= ${most}`, at);
  return at;
}

/** @type {(bytes: Uint8Array, value: any, from: any, encoding: any, isForward: boolean) => number} */
function search(bytes, value, from, encoding, isForward) {
  if (!isView(bytes)) throw errors().wrongType("buffer", "an instance of Buffer, TypedArray, or DataView", bytes);
  if (!(bytes instanceof Uint8Array)) bytes = part(bytes);
  if (typeof from === "string") [from, encoding] = [undefined, from];
  const { length } = bytes;
  let at = Math.trunc(from);
  if (Number.isNaN(at)) at = isForward ? 0 : length;
  if (at < 0) at += length;
  let step = 1;
  if (typeof value === "number") value = Uint8Array.of(value);
  else if (typeof value === "string") {
    const name = encoding === undefined ? "utf8" : named(encoding);
    if (name !== "utf8") value = encode(value, name);
    if (name === "utf16le") step = 2;
  } else if (!isBytes(value)) throw errors().wrongType("value", "one of type number or string or an instance of Buffer or Uint8Array", value);
  else if (encoding !== undefined && value.length > 0 && find(encoding) === "utf16le") {
    if (value.length < 2 || Math.max(at, 0) * Number(isForward) + value.length > length) return -1;
    [value, step] = [part(value, 0, value.length & ~1), 2];
  }
  const start = at < 0 ? 0 : at > length ? length : at;
  if (value.length === 0) return Math.min(start, length - (length % step));
  return at < 0 && !isForward ? -1 : native.indexOf(bytes, value, start - (start % step), isForward, step);
}

/** @type {(bytes: Uint8Array, size: number) => Uint8Array} */
function swap(bytes, size) {
  if (bytes.length % size !== 0) throw errors().labelled(RangeError, "ERR_INVALID_BUFFER_SIZE", `Buffer size must be a multiple of ${size * 8}-bits`);
  native.swap(bytes, size);
  return bytes;
}

/** @type {(one: unknown, other: unknown) => number} */
const compare = (one, other) => native.compare(checked("buf1", one), checked("buf2", other));

/** @type {Record<string, (this: Uint8Array, ...values: any[]) => unknown>} */
const methods = {
  equals(other) {
    return checked("otherBuffer", other).length === this.length && native.compare(this, other) === 0;
  },

  compare(target, targetStart, targetEnd, sourceStart, sourceEnd) {
    const { length } = checked("target", target);
    if (arguments.length === 1) return native.compare(this, target);
    const other = part(target, index("targetStart", targetStart, 0), index("targetEnd", targetEnd, length, length));
    return native.compare(part(this, index("sourceStart", sourceStart, 0), index("sourceEnd", sourceEnd, this.length, this.length)), other);
  },

  copy(target, targetStart, sourceStart, sourceEnd) {
    if (!isView(this)) checked("source", this);
    if (!isView(target)) checked("target", target);
    if (!(target instanceof Uint8Array)) target = part(target);
    const length = this.byteLength;
    const to = targetStart === undefined ? 0 : targetStart >>> 0 === targetStart ? targetStart : looseIndex("targetStart", targetStart);
    const start = sourceStart === undefined ? 0 : sourceStart >>> 0 === sourceStart && sourceStart <= length ? sourceStart : looseIndex("sourceStart", sourceStart, length);
    const wantedEnd = sourceEnd === undefined ? length : sourceEnd >>> 0 === sourceEnd ? sourceEnd : looseIndex("sourceEnd", sourceEnd);
    const count = Math.min(wantedEnd - start, length - start, target.length - to);
    if (count <= 0) return 0;
    set.call(target, count === length && this instanceof Uint8Array ? this : new Uint8Array(this.buffer, this.byteOffset + start, count), to);
    return count;
  },

  fill(value, offset, end, encoding) {
    let name = "utf8";
    if (typeof value === "string") {
      if (offset === undefined || typeof offset === "string") [offset, encoding] = [undefined, offset];
      else if (typeof end === "string") [end, encoding] = [undefined, end];
      if (encoding !== undefined && encoding !== null && encoding !== "") {
        errors().checkType("encoding", encoding, "string");
        name = named(encoding);
      }
    }
    const start = index("offset", offset, 0);
    const stop = offset === undefined ? this.length : index("end", end, this.length, this.length);
    if (start >= stop && offset !== undefined) return this;
    if (stop > this.byteLength) throw errors().outOfBounds();
    const pattern = typeof value === "string" && value ? encode(value, name) : isView(value) ? part(value).slice() : undefined;
    if (!pattern) fill.call(this, value & 0xff, start, stop);
    else if (pattern.length > 0) native.fill(this, pattern, start, stop);
    else if (stop > start) throw errors().wrongValue("value", value);
    return this;
  },

  indexOf: function indexOf(value, from, encoding) {
    if (typeof value === "number" && (from === undefined || typeof from === "number") && this instanceof Uint8Array) return indexOfByte.call(this, value & 0xff, from);
    return search(this, value, from, encoding, true);
  },

  lastIndexOf: function lastIndexOf(value, from, encoding) {
    return search(this, value, from, encoding, false);
  },

  includes: function includes(value, from, encoding) {
    return search(this, value, from, encoding, true) >= 0;
  },

  swap16() {
    return swap(this, 2);
  },

  swap32() {
    return swap(this, 4);
  },

  swap64() {
    return swap(this, 8);
  },
};

module.exports = { checked, compare, methods, part };
