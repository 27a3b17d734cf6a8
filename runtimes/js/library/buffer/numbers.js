// Buffer's methods that read and write numbers. Protocols call those of up to 32 bits for every field, so each of those is
// one call without a loop.
"use strict";

const errors = () => require("../internal/errors.js");

/** @type {(name: string, value: any, least: number, most: number) => never} */
function refuse(name, value, least, most) {
  errors().checkType(name, value, "number");
  if (Math.floor(value) !== value) throw errors().notInRange(name, "an integer", value);
  throw most < 0 ? errors().outOfBounds() : errors().notInRange(name, `>= ${least} and <= ${most}`, value);
}

/** @type {(bytes: Uint8Array, offset: unknown, size: number) => never} */
const refuseOffset = (bytes, offset, size) => refuse("offset", offset, 0, bytes.length - size);

/** @type {(value: number | bigint, size: number, isSigned: boolean) => never} */
function refuseValue(value, size, isSigned) {
  const [bits, n] = [size * 8 - Number(isSigned), size === 8 ? "n" : ""];
  const power = `2${n} ** ${bits}${n}`;
  const range = size > 4 ? `>= ${isSigned ? `-(${power})` : `0${n}`} and < ${power}` : `>= ${isSigned ? -(2 ** bits) : 0} and <= ${2 ** bits - 1}`;
  throw errors().notInRange("value", range, value);
}

/** @typedef {(this: Uint8Array, ...values: any[]) => number | bigint} Method */

/** @type {Record<string, Method>} */
const methods = {};

/** @type {(type: string, read: Method, write: Method) => void} */
function define(type, read, write) {
  methods[`read${type}`] = read;
  methods[`write${type}`] = write;
  // Node spells the unsigned ones both ways.
  const alias = type.replace("UInt", "Uint");
  methods[`read${alias}`] = read;
  methods[`write${alias}`] = write;
}

/** @param {boolean} isSigned */
function defineByte(isSigned) {
  const [least, most, spare] = isSigned ? [-0x80, 0x7f, 24] : [0, 0xff, 0];
  define(
    isSigned ? "Int8" : "UInt8",
    function (at = 0) {
      if (typeof at !== "number" || this[at] === undefined) refuseOffset(this, at, 1);
      return (this[at] << spare) >> spare;
    },
    function (value, at = 0) {
      value = +value;
      if (typeof at !== "number") refuseOffset(this, at, 1);
      if (value < least || value > most) refuseValue(value, 1, isSigned);
      if (this[at] === undefined) refuseOffset(this, at, 1);
      this[at] = value;
      return at + 1;
    },
  );
}

/** @param {string} type @param {boolean} isSigned @param {boolean} isLittle */
function define16(type, isSigned, isLittle) {
  const [least, most, spare] = isSigned ? [-0x8000, 0x7fff, 16] : [0, 0xffff, 0];
  const [high, low] = isLittle ? [1, 0] : [0, 1];
  define(
    type,
    function (at = 0) {
      if (typeof at !== "number" || at >>> 0 !== at || at + 2 > this.length) refuseOffset(this, at, 2);
      return (((this[at + high] << 8) | this[at + low]) << spare) >> spare;
    },
    function (value, at = 0) {
      value = +value;
      if (value < least || value > most) refuseValue(value, 2, isSigned);
      if (typeof at !== "number" || at >>> 0 !== at || at + 2 > this.length) refuseOffset(this, at, 2);
      this[at + high] = value >> 8;
      this[at + low] = value;
      return at + 2;
    },
  );
}

/** @param {string} type @param {boolean} isSigned @param {boolean} isLittle */
function define32(type, isSigned, isLittle) {
  const [least, most] = isSigned ? [-(2 ** 31), 2 ** 31 - 1] : [0, 2 ** 32 - 1];
  const [first, second, third, fourth] = isLittle ? [0, 8, 16, 24] : [24, 16, 8, 0];
  define(
    type,
    function (at = 0) {
      if (typeof at !== "number" || at >>> 0 !== at || at + 4 > this.length) refuseOffset(this, at, 4);
      const value = (this[at] << first) | (this[at + 1] << second) | (this[at + 2] << third) | (this[at + 3] << fourth);
      return isSigned ? value : value >>> 0;
    },
    function (value, at = 0) {
      value = +value;
      if (value < least || value > most) refuseValue(value, 4, isSigned);
      if (typeof at !== "number" || at >>> 0 !== at || at + 4 > this.length) refuseOffset(this, at, 4);
      this[at] = value >> first;
      this[at + 1] = value >> second;
      this[at + 2] = value >> third;
      this[at + 3] = value >> fourth;
      return at + 4;
    },
  );
}

/** @type {(bytes: Uint8Array, at: any, size: number) => void} */
function checkOffset(bytes, at, size) {
  if (typeof at !== "number" || at >>> 0 !== at || at + size > bytes.length) refuseOffset(bytes, at, size);
}

/** How many values fit in each size. */
const COUNTS = [0, 2 ** 8, 2 ** 16, 2 ** 24, 2 ** 32, 2 ** 40, 2 ** 48];

/** The methods that take a size of one to six bytes. @param {string} type @param {boolean} isSigned @param {boolean} isLittle */
function defineSized(type, isSigned, isLittle) {
  define(
    type,
    function (at, size) {
      if (at === undefined) refuseOffset(this, at, size);
      const count = (typeof size === "number" && COUNTS[size]) || refuse("byteLength", size, 1, 6);
      if (typeof at !== "number" || at >>> 0 !== at || at + size > this.length) refuseOffset(this, at, size);
      let value = 0;
      for (let step = 0; step < size; step++) value = value * 256 + this[at + (isLittle ? size - 1 - step : step)];
      return isSigned && value >= count / 2 ? value - count : value;
    },
    function (value, at, size) {
      const count = (typeof size === "number" && COUNTS[size]) || refuse("byteLength", size, 1, 6);
      const least = isSigned ? -count / 2 : 0;
      value = +value;
      if (value < least || value > least + count - 1) refuseValue(value, size, isSigned);
      checkOffset(this, at, size);
      value = Math.trunc(value);
      for (let step = 0; step < size; step++, value = Math.floor(value / 256)) this[at + (isLittle ? step : size - 1 - step)] = value;
      return at + size;
    },
  );
}

const scratch = new Uint8Array(8);
const scratchView = new DataView(scratch.buffer);

/** The types that a DataView converts. @param {string} type @param {"Float32" | "Float64" | "BigInt64" | "BigUint64"} viewType @param {boolean} isLittle */
function defineViewed(type, viewType, isLittle) {
  const [size, isBig, isSigned] = [viewType === "Float32" ? 4 : 8, viewType[0] === "B", viewType === "BigInt64"];
  const [least, most] = isSigned ? [-(2n ** 63n), 2n ** 63n - 1n] : [0n, 2n ** 64n - 1n];
  /** @type {Function[]} */
  const [get, set] = [scratchView[`get${viewType}`], scratchView[`set${viewType}`]];
  define(
    type,
    function (at = 0) {
      checkOffset(this, at, size);
      for (let step = 0; step < size; step++) scratch[step] = this[at + step];
      return get.call(scratchView, 0, isLittle);
    },
    function (value, at = 0) {
      if (isBig && (value < least || value > most)) refuseValue(value, size, isSigned);
      checkOffset(this, at, size);
      // Arithmetic with a BigInt refuses the strings and booleans that a DataView would take.
      set.call(scratchView, 0, isBig ? value - 0n : value, isLittle);
      for (let step = 0; step < size; step++) this[at + step] = scratch[step];
      return at + size;
    },
  );
}

defineByte(false);
defineByte(true);
for (const order of ["BE", "LE"]) {
  const isLittle = order === "LE";
  for (const kind of ["UInt", "Int"]) {
    define16(`${kind}16${order}`, kind === "Int", isLittle);
    define32(`${kind}32${order}`, kind === "Int", isLittle);
    defineSized(`${kind}${order}`, kind === "Int", isLittle);
  }
  defineViewed(`BigUInt64${order}`, "BigUint64", isLittle);
  defineViewed(`BigInt64${order}`, "BigInt64", isLittle);
  defineViewed(`Float${order}`, "Float32", isLittle);
  defineViewed(`Double${order}`, "Float64", isLittle);
}

module.exports = methods;
