// Reads a value in V8's format.
"use strict";

const { view } = require("../internal/bytes.js");
const { ERRORS, REGEXP_FLAGS, VERSION, VIEWS } = require("./format.js");

const END = Symbol("end");
const malformed = () => new Error("Unable to deserialize cloned data.");
/** @type {(object: object, key: any, value: unknown, enumerable?: boolean) => object} */
const define = (object, key, value, enumerable = true) => Object.defineProperty(object, key, { value, enumerable, writable: true, configurable: true });

/** @param {ArrayBufferView} input */
module.exports = function deserialize(input) {
  const bytes = view(input, "buffer");
  let offset = 0;
  /** In the order in which they began, which is how a later reference names one. @type {unknown[]} */
  const objects = [];
  /** @type {<T>(object: T) => T} */
  const keep = (object) => (objects.push(object), object);

  function byte() {
    if (offset >= bytes.length) throw malformed();
    return bytes[offset++];
  }
  const tag = () => String.fromCharCode(byte());

  /** @returns {number} */
  function varint() {
    const first = byte();
    return first < 128 ? first : first - 128 + 128 * varint();
  }

  /** A copy, which starts its own ArrayBuffer and so suits a view of any type. */
  function take(length = varint()) {
    if (offset + length > bytes.length) throw malformed();
    return Buffer.from(new Uint8Array(bytes.subarray(offset, (offset += length))).buffer);
  }

  function bigint(field = varint()) {
    return BigInt(`0x0${take(field >>> 1).reverse().toString("hex")}`) * (field % 2 ? -1n : 1n);
  }

  /** Reads values up to a tag and the count that follows it. @param {string} end @param {(value: any) => unknown} add */
  function until(end, add) {
    for (let value = read(end); value !== END; value = read(end)) add(value);
    varint();
  }

  /** @param {boolean} isDense */
  function readArray(isDense) {
    const [array, length] = [keep(/** @type {unknown[]} */ ([])), varint()];
    for (let index = 0; isDense && index < length; index++) {
      // A dash stands for a hole.
      const value = read("-");
      if (value !== END) array[index] = value;
    }
    until(isDense ? "$" : "@", (key) => define(array, key, read()));
    array.length = varint();
    return array;
  }

  function readError() {
    const error = keep(new Error());
    for (let part = tag(); part !== "."; part = tag()) {
      const [key, Kind] = [{ m: "message", s: "stack", c: "cause" }[part], ERRORS[part]];
      if (key) define(error, key, read(), false);
      else if (Kind) Object.setPrototypeOf(error, Kind.prototype);
      else throw malformed();
    }
    return error;
  }

  /** @type {Record<string, (() => unknown) | undefined>} */
  const readers = {
    _: () => undefined,
    0: () => null,
    T: () => true,
    F: () => false,
    I: (zigzag = varint()) => (zigzag >>> 1) ^ -(zigzag & 1),
    U: varint,
    N: () => take(8).readDoubleLE(),
    Z: bigint,
    S: () => take().toString(),
    '"': () => take().toString("latin1"),
    c: () => take().toString("utf16le"),
    "^": () => objects[varint()],
    o: (object = keep({})) => (until("{", (key) => define(object, key, read())), object),
    ";": (map = keep(new Map())) => (until(":", (key) => map.set(key, read())), map),
    "'": (set = keep(new Set())) => (until(",", (value) => set.add(value)), set),
    A: () => readArray(true),
    a: () => readArray(false),
    r: readError,
    D: () => keep(new Date(take(8).readDoubleLE())),
    R: (source = read(), bits = varint()) => keep(new RegExp(source, [...REGEXP_FLAGS].filter((_, index) => bits & (1 << index)).join(""))),
    y: () => keep(Object(true)),
    x: () => keep(Object(false)),
    n: () => keep(Object(take(8).readDoubleLE())),
    z: () => keep(Object(bigint())),
    s: () => keep(Object(read())),
    B: () => keep(take().buffer),
    "\\": (View = /** @type {any} */ (VIEWS[varint()])) => keep(View === Buffer ? take() : new View(take().buffer)),
  };

  /** @param {string} [end] @returns {any} */
  function read(end) {
    let next = tag();
    while (next === "\0") next = tag();
    if (next === end) return END;
    const reader = readers[next];
    if (!reader) throw malformed();
    return reader();
  }

  if (bytes[offset++] !== 0xff || varint() > VERSION) throw new Error("Unable to deserialize cloned data due to invalid or unsupported version.");
  return read();
};
