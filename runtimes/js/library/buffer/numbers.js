// Gives Buffer's methods for numbers Node's checks. npm's would read a wrong offset, such as NaN, as 0.
"use strict";

const errors = () => require("../internal/errors.js");

/** @type {(bytes: Uint8Array, offset: unknown, size: number) => void} */
function refuseOffset(bytes, offset, size) {
  if (Number.isInteger(offset) && bytes.length < size) throw errors().coded(RangeError, "ERR_BUFFER_OUT_OF_BOUNDS", "Attempt to access memory outside buffer bounds");
  errors().integer("offset", offset, 0, bytes.length - size);
}

/** @type {(value: unknown, least: number | bigint, most: number | bigint) => Error} */
const badValue = (value, least, most) => errors().outOfRange(`The value of "value" is out of range. It must be >= ${least} and <= ${most}. Received ${value}`);

const scratch = new Uint8Array(8);
const scratchView = new DataView(scratch.buffer);

/** npm's own arithmetic rounds some floats the wrong way. @param {4 | 8} size @param {boolean} isLittle */
const floats = (size, isLittle) => [
  /** @this {Uint8Array} @param {number} offset */
  function (offset) {
    for (let at = 0; at < size; at++) scratch[at] = this[offset + at];
    return size === 4 ? scratchView.getFloat32(0, isLittle) : scratchView.getFloat64(0, isLittle);
  },
  /** @this {Uint8Array} @param {number} value @param {number} offset */
  function (value, offset) {
    if (size === 4) scratchView.setFloat32(0, value, isLittle);
    else scratchView.setFloat64(0, value, isLittle);
    for (let at = 0; at < size; at++) this[offset + at] = scratch[at];
    return offset + size;
  },
];

/** @type {Record<string, (this: Uint8Array, offset?: number) => number>} */
const COMMON_READS = {
  Int16BE(at = 0) {
    if (at >>> 0 !== at || at + 2 > this.length) refuseOffset(this, at, 2);
    return ((this[at] << 24) >> 16) | this[at + 1];
  },
  UInt16LE(at = 0) {
    if (at >>> 0 !== at || at + 2 > this.length) refuseOffset(this, at, 2);
    return this[at] | (this[at + 1] << 8);
  },
  Int32BE(at = 0) {
    if (at >>> 0 !== at || at + 4 > this.length) refuseOffset(this, at, 4);
    return (this[at] << 24) | (this[at + 1] << 16) | (this[at + 2] << 8) | this[at + 3];
  },
  UInt32BE(at = 0) {
    if (at >>> 0 !== at || at + 4 > this.length) refuseOffset(this, at, 4);
    return ((this[at] << 24) | (this[at + 1] << 16) | (this[at + 2] << 8) | this[at + 3]) >>> 0;
  },
  Int32LE(at = 0) {
    if (at >>> 0 !== at || at + 4 > this.length) refuseOffset(this, at, 4);
    return this[at] | (this[at + 1] << 8) | (this[at + 2] << 16) | (this[at + 3] << 24);
  },
};

/** @param {any} prototype */
module.exports = function checkNumbers(prototype) {
  /** @type {(type: string, read: Function, write: Function) => void} */
  function define(type, read, write) {
    // Node spells the unsigned ones both ways.
    for (const name of [type, type.replace("UInt", "Uint")]) [prototype[`read${name}`], prototype[`write${name}`]] = [read, write];
  }

  /** The last argument of npm's methods turns their own checks off. @type {(type: string, size: number, least: number | bigint, most: number | bigint, methods?: Function[]) => void} */
  function fixed(type, size, least, most, [read, write] = [prototype[`read${type}`], prototype[`write${type}`]]) {
    define(
      type,
      /** @this {Uint8Array} */
      function (offset = 0) {
        if (offset >>> 0 !== offset || offset + size > this.length) refuseOffset(this, offset, size);
        return read.call(this, offset, true);
      },
      /** @this {Uint8Array} @param {number | bigint} value */
      function (value, offset = 0) {
        if (value < least || value > most) throw badValue(value, least, most);
        if (offset >>> 0 !== offset || offset + size > this.length) refuseOffset(this, offset, size);
        return write.call(this, value, offset, true);
      },
    );
  }

  /** @type {(type: string, isSigned: boolean) => void} */
  function sized(type, isSigned) {
    const [read, write] = [prototype[`read${type}`], prototype[`write${type}`]];
    /** @type {(bytes: Uint8Array, offset: number, size: number) => void} */
    const check = (bytes, offset, size) => {
      if (size >>> 0 !== size || size < 1 || size > 6) errors().integer("byteLength", size, 1, 6);
      if (offset >>> 0 !== offset || offset + size > bytes.length) refuseOffset(bytes, offset, size);
    };
    define(
      type,
      /** @this {Uint8Array} @param {number} offset @param {number} size */
      function (offset, size) {
        check(this, offset, size);
        return read.call(this, offset, size, true);
      },
      /** @this {Uint8Array} @param {number} value @param {number} offset @param {number} size */
      function (value, offset, size) {
        check(this, offset, size);
        const least = isSigned ? -(256 ** size / 2) : 0;
        if (value < least || value > least + 256 ** size - 1) throw badValue(value, least, least + 256 ** size - 1);
        return write.call(this, value, offset, size, true);
      },
    );
  }

  fixed("UInt8", 1, 0, 0xff);
  fixed("Int8", 1, -0x80, 0x7f);
  for (const order of ["BE", "LE"]) {
    fixed(`UInt16${order}`, 2, 0, 0xffff);
    fixed(`Int16${order}`, 2, -0x8000, 0x7fff);
    fixed(`UInt32${order}`, 4, 0, 2 ** 32 - 1);
    fixed(`Int32${order}`, 4, -(2 ** 31), 2 ** 31 - 1);
    fixed(`BigUInt64${order}`, 8, 0n, 2n ** 64n - 1n);
    fixed(`BigInt64${order}`, 8, -(2n ** 63n), 2n ** 63n - 1n);
    fixed(`Float${order}`, 4, -Infinity, Infinity, floats(4, order === "LE"));
    fixed(`Double${order}`, 8, -Infinity, Infinity, floats(8, order === "LE"));
    sized(`UInt${order}`, false);
    sized(`Int${order}`, true);
  }

  // Protocols read these for every field, so each is one call.
  for (const [type, read] of Object.entries(COMMON_READS)) define(type, read, prototype[`write${type}`]);
};
