// Atomics, which the engine lacks. With one thread, every operation is atomic, and only `waitAsync` can be notified.
"use strict";

const { now } = require("./globals.js");

const INTEGERS = /^(?:Big)?(?:Int|Uint)\d+Array$/;
const WAITABLE = /^(?:Int32|BigInt64)Array$/;

/** Returns the index as an integer. @param {any} array @param {unknown} index */
function checked(array, index, kinds = INTEGERS) {
  if (!ArrayBuffer.isView(array) || !kinds.test(Reflect.get(array, Symbol.toStringTag))) throw new TypeError(`${Object.prototype.toString.call(array)} is not an ${kinds === INTEGERS ? "integer" : "int32 or BigInt64"} typed array.`);
  const place = Math.trunc(Number(index)) || 0;
  if (place < 0 || place >= Reflect.get(array, "length")) throw new RangeError("Invalid atomic access index");
  return place;
}

/** The value as the array would hold it. @type {(array: any, value: unknown) => any} */
const narrowed = (array, value) => Reflect.get(globalThis, array[Symbol.toStringTag]).of(value)[0];

/** @type {(combine: (old: any, value: any) => unknown) => (array: any, index: number, value: unknown) => unknown} */
const updating = (combine) => (array, index, value) => {
  const old = array[(index = checked(array, index))];
  array[index] = combine(old, narrowed(array, value));
  return old;
};

/** The milliseconds to wait, or nothing if the value is not there. @param {any} array @param {number} index @param {unknown} value @param {unknown} timeout */
function timeToWait(array, index, value, timeout) {
  index = checked(array, index, WAITABLE);
  if (!(array.buffer instanceof SharedArrayBuffer)) throw new TypeError("The typed array is not a shared one.");
  if (array[index] !== narrowed(array, value)) return undefined;
  return Number.isNaN(Number(timeout)) ? Infinity : Math.max(Number(timeout), 0);
}

/** @type {Set<{ buffer: unknown, offset: number, wake: (result: string) => void }>} */
const waiters = new Set();
/** @type {(array: any, index: number) => number} */
const offsetOf = (array, index) => array.byteOffset + checked(array, index, WAITABLE) * array.BYTES_PER_ELEMENT;

/** @type {Record<string, (array: any, index: number, ...values: any[]) => unknown>} */
const functions = {
  add: updating((old, value) => old + value),
  sub: updating((old, value) => old - value),
  and: updating((old, value) => old & value),
  or: updating((old, value) => old | value),
  xor: updating((old, value) => old ^ value),
  exchange: updating((_, value) => value),
  compareExchange: (array, index, expected, value) => updating((old, next) => (old === narrowed(array, expected) ? next : old))(array, index, value),
  load: (array, index) => array[checked(array, index)],
  store: (array, index, value) => (array[checked(array, index)] = typeof array[0] === "bigint" ? value : Math.trunc(value) || 0),
  isLockFree: (size) => [1, 2, 4, 8].includes(Number(size)),
  wait(array, index, value, timeout) {
    const milliseconds = timeToWait(array, index, value, timeout);
    if (milliseconds === undefined) return "not-equal";
    if (milliseconds === Infinity) throw require("./errors.js").unsupported("Atomics.wait without a timeout", "a function has no other thread to wake it");
    for (const end = now() + milliseconds; now() < end; );
    return "timed-out";
  },
  waitAsync(array, index, value, timeout) {
    const milliseconds = timeToWait(array, index, value, timeout);
    if (!milliseconds) return { async: false, value: milliseconds === 0 ? "timed-out" : "not-equal" };
    const { promise, resolve } = Promise.withResolvers();
    const waiter = { buffer: array.buffer, offset: offsetOf(array, index), wake: (/** @type {string} */ result) => (waiters.delete(waiter), clearTimeout(timer), resolve(result)) };
    const timer = milliseconds < 2 ** 31 ? setTimeout(waiter.wake, milliseconds, "timed-out") : undefined;
    waiters.add(waiter);
    return { async: true, value: promise };
  },
  notify(array, index, count = Infinity) {
    const offset = offsetOf(array, index);
    const woken = [...waiters].filter((waiter) => waiter.buffer === array.buffer && waiter.offset === offset).slice(0, Math.max(count, 0));
    for (const { wake } of woken) wake("ok");
    return woken.length;
  },
};

const members = Object.entries(functions).map(([name, value]) => [name, { value, writable: true, configurable: true }]);
module.exports = Object.defineProperties({}, { ...Object.fromEntries(members), [Symbol.toStringTag]: { value: "Atomics", configurable: true } });
