// Buffer's methods that compare, copy, fill and search. npm's refuse a plain Uint8Array, and differ at the edges.
"use strict";

const errors = () => require("../internal/errors.js");
const { fill, indexOf, lastIndexOf, set } = Uint8Array.prototype;

/** @type {(name: string, value: unknown) => Uint8Array} */
function checked(name, value) {
  if (value instanceof Uint8Array) return value;
  throw errors().wrongType(name, "an instance of Buffer or Uint8Array", value);
}

/** A plain view, which is much cheaper to make than a Buffer. @type {(bytes: ArrayBufferView, start: number, end: number) => Uint8Array} */
const part = (bytes, start, end) => new Uint8Array(bytes.buffer, bytes.byteOffset + Math.min(start, bytes.byteLength), Math.max(end - start, 0));

/** @type {(name: string, value: any, usual: number, most?: number) => number} */
const index = (name, value, usual, most = Number.MAX_SAFE_INTEGER) => (value === undefined ? usual : value >>> 0 === value && value <= most ? value : errors().integer(name, value, 0, most));

/** @param {Uint8Array} one @param {Uint8Array} other */
function order(one, other) {
  for (let at = 0, end = Math.min(one.length, other.length); at < end; at++) if (one[at] !== other[at]) return one[at] < other[at] ? -1 : 1;
  return Math.sign(one.length - other.length);
}

/** @type {(bytes: Uint8Array, value: any, from: any, encoding: any, step: 1 | -1) => number} */
function search(bytes, value, from, encoding, step) {
  if (typeof from === "string") [from, encoding] = [undefined, from];
  let at = Math.trunc(Number(from));
  if (Number.isNaN(at)) at = step > 0 ? 0 : bytes.length;
  if (at < 0) at += bytes.length;
  const wanted = typeof value === "number" ? [value & 0xff] : typeof value === "string" ? Buffer.from(value, encoding) : checked("value", value);
  if (wanted.length === 0) return Math.min(Math.max(at, 0), bytes.length);
  const unit = typeof value !== "number" && encoding && /^(?:ucs-?2|utf-?16le)$/i.test(encoding) ? 2 : 1;
  at = step > 0 ? Math.max(at, 0) : Math.min(at, bytes.length - wanted.length);
  for (at -= at >= 0 ? at % unit : 0; at >= 0 && (at = (step > 0 ? indexOf : lastIndexOf).call(bytes, wanted[0], at)) >= 0; at += step) {
    let matched = 1;
    while (matched < wanted.length && bytes[at + matched] === wanted[matched]) matched++;
    if (matched === wanted.length && at % unit === 0) return at;
  }
  return -1;
}

/** @type {(one: unknown, other: unknown) => number} */
exports.compare = (one, other) => order(checked("buf1", one), checked("buf2", other));

/** @type {Record<string, (this: Uint8Array, ...values: any[]) => unknown>} */
exports.methods = {
  equals(other) {
    return checked("otherBuffer", other).length === this.length && order(this, other) === 0;
  },

  compare(target, targetStart, targetEnd, sourceStart, sourceEnd) {
    const { length } = checked("target", target);
    const other = part(target, index("targetStart", targetStart, 0), index("targetEnd", targetEnd, length, length));
    return order(part(this, index("sourceStart", sourceStart, 0), index("sourceEnd", sourceEnd, this.length, this.length)), other);
  },

  copy(target, targetStart, sourceStart, sourceEnd = Infinity) {
    if (target instanceof Uint8Array && targetStart >>> 0 === targetStart && !sourceStart && sourceEnd === Infinity && targetStart + this.length <= target.length) {
      set.call(target, this, targetStart);
      return this.length;
    }
    if (!ArrayBuffer.isView(target)) checked("target", target);
    const to = index("targetStart", Math.floor(targetStart) || 0, 0);
    const start = index("sourceStart", Math.floor(sourceStart) || 0, 0, this.length);
    const end = Math.min(index("sourceEnd", Math.floor(Math.min(sourceEnd, this.length)) || 0, 0), start + target.byteLength - to);
    if (end <= start) return 0;
    set.call(target instanceof Uint8Array ? target : part(target, 0, target.byteLength), part(this, start, end), to);
    return end - start;
  },

  fill(value, offset, end, encoding) {
    if (typeof value === "string" && typeof offset === "string") [offset, end, encoding] = [undefined, undefined, offset];
    else if (typeof value === "string" && typeof end === "string") [end, encoding] = [undefined, end];
    const range = part(this, index("offset", offset, 0), offset === undefined ? this.length : index("end", end, this.length, this.length));
    const pattern = typeof value === "string" && value ? Buffer.from(value, encoding) : ArrayBuffer.isView(value) ? part(value, 0, value.byteLength) : undefined;
    if (!pattern) fill.call(range, value & 0xff);
    else if (range.length > 0) {
      if (pattern.length === 0) throw errors().wrongValue("value", value);
      range.set(part(pattern, 0, Math.min(pattern.length, range.length)));
      for (let filled = pattern.length; filled < range.length; filled *= 2) range.copyWithin(filled, 0, filled);
    }
    return this;
  },

  indexOf(value, from, encoding) {
    return search(this, value, from, encoding, 1);
  },

  lastIndexOf(value, from, encoding) {
    return search(this, value, from, encoding, -1);
  },

  includes(value, from, encoding) {
    return search(this, value, from, encoding, 1) >= 0;
  },
};
