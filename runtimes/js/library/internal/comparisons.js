// Node's deep equality, for assert and util.
"use strict";

const types = require("../node/util/types.js");
const { isBinary, view } = require("./bytes.js");
const { constants, getOwnNonIndexProperties } = require("../util/inspect-engine.js");
const { compare } = require("./native.js").group("bytes");
const { className } = require("./native.js").group("types");

/** @type {(value: unknown) => boolean} */
const isObject = (value) => typeof value === "object" && value !== null;
const { propertyIsEnumerable, toString } = Object.prototype;

/**
 * Whether each item of one list has a match of its own in the other, which has no item twice. Lists in one order take linear time.
 * @type {(ones: unknown[], others: unknown[], same: (one: any, other: any) => boolean) => boolean}
 */
function pairOff(ones, others, same) {
  const unmatched = new Set(others);
  return ones.every((one) => {
    for (const other of unmatched) if (same(one, other)) return unmatched.delete(other);
    return false;
  });
}

/** The enumerable keys, symbols too, of all but a list's items. @param {any} list @returns {(string | symbol)[]} */
const otherKeysOf = (list) => getOwnNonIndexProperties(list, constants.ONLY_ENUMERABLE);

/** What counts of the classes that keep their state in private fields, by their tag. @type {Record<string, ((value: any) => unknown) | undefined>} */
const PRIVATE_STATE = {
  __proto__: /** @type {any} */ (null),
  AbortSignal: (signal) => [signal.aborted, signal.reason],
  Blob: (blob) => [blob.size, blob.type],
  CryptoKey: (key) => [key.algorithm, key.usages, key.extractable, require("../node/crypto.js").KeyObject.from(key)],
  Event: (event) => event.type,
  File: (file) => [file.size, file.type, file.name, file.lastModified],
  FormData: (form) => [...form],
  Headers: (headers) => [...headers],
  URL: String,
};

/**
 * Compares what two objects of one kind hold outside their enumerable properties.
 * @type {(one: any, other: any, same: (one: any, other: any) => boolean, isStrict: boolean) => boolean}
 */
function haveSameContents(one, other, same, isStrict) {
  if (Array.isArray(one) || Array.isArray(other)) return Array.isArray(one) && Array.isArray(other) && one.length === other.length;
  if (one instanceof Error || other instanceof Error) return one instanceof Error === other instanceof Error && ["name", "message", "cause", "errors"].every((key) => key in one === key in other && same(one[key], other[key]));
  const kind = className(one);
  if (kind !== className(other)) return false;
  if (kind === "Object" && one[Symbol.toStringTag] === undefined) return true;
  if (types.isDate(one)) return Date.prototype.getTime.call(one) === Date.prototype.getTime.call(other);
  if (types.isRegExp(one)) return one.source === other.source && one.flags === other.flags && one.lastIndex === other.lastIndex;
  if (ArrayBuffer.isView(one) || types.isAnyArrayBuffer(one)) {
    const isFloats = !isStrict && String(kind).startsWith("Float");
    return isFloats ? other.length === Reflect.get(one, "length") && other.every((/** @type {number} */ item, /** @type {number} */ at) => item === Reflect.get(one, at)) : compare(view(one), view(other)) === 0;
  }
  if (kind === "Set" || kind === "Map") {
    if (one.size !== other.size) return false;
    // Most keys are in both, and need no search.
    const shared = new Set([...one.keys()].filter((key) => other.has(key) && (kind === "Set" || same(one.get(key), other.get(key)))));
    const [ones, others] = [one, other].map((collection) => [...collection.entries()].filter(([key]) => !shared.has(key)));
    return pairOff(ones, others, (first, second) => same(first[0], second[0]) && (kind === "Set" || same(first[1], second[1])));
  }
  if (types.isBoxedPrimitive(one)) {
    const { valueOf } = Reflect.get(globalThis, String(kind)).prototype;
    return Object.is(valueOf.call(one), valueOf.call(other));
  }
  if (types.isWeakMap(one) || types.isWeakSet(one)) return false;
  if (types.isKeyObject(one)) return one.equals(other);
  const stateOf = PRIVATE_STATE[one[Symbol.toStringTag]];
  return !stateOf || same(stateOf(one), stateOf(other));
}

/** @param {boolean} isStrict */
const comparer = (isStrict) => (/** @type {unknown} */ first, /** @type {unknown} */ second) => {
  /** The objects that are being compared, each with its depth, so that a cycle ends. @type {Map<object, number>[]} */
  const [ones, others] = [new Map(), new Map()];

  /** @param {any} value */
  const keysOf = (value) => {
    if (ArrayBuffer.isView(value)) return otherKeysOf(value).filter((key) => isStrict || typeof key === "string");
    const keys = Object.keys(value);
    return isStrict ? [...keys, ...Object.getOwnPropertySymbols(value).filter((key) => propertyIsEnumerable.call(value, key))] : keys;
  };

  /** @type {(one: any, other: any) => boolean} */
  function same(one, other) {
    if (Object.is(one, other)) return true;
    // oxlint-disable-next-line eqeqeq -- this is what the loose comparison means
    if (!isObject(one) || !isObject(other)) return !isStrict && !isObject(one) && !isObject(other) && one == other;
    if (toString.call(one) !== toString.call(other) || (isStrict && Object.getPrototypeOf(one) !== Object.getPrototypeOf(other))) return false;
    if (ones.has(one) && others.has(other)) return ones.get(one) === others.get(other);
    const [keys, depth] = [keysOf(one), ones.size + others.size];
    ones.set(one, depth);
    others.set(other, depth);
    const isSame = keys.length === keysOf(other).length && haveSameContents(one, other, same, isStrict) && keys.every((key) => propertyIsEnumerable.call(other, key) && same(one[key], other[key]));
    ones.delete(one);
    others.delete(other);
    return isSame;
  }
  return same(first, second);
};

/** Whether each wanted item has a match of its own. @type {(items: unknown[], wanted: unknown[], has: (item: any, part: any) => boolean) => boolean} */
const hasEach = (items, wanted, has) => pairOff(wanted, items, (part, item) => has(item, part));

/** Whether the wanted items all have a match, in their order. @type {(items: ArrayLike<unknown>, wanted: ArrayLike<unknown>, has: (item: any, part: any) => boolean) => boolean} */
function hasInOrder(items, wanted, has) {
  let at = 0;
  return Array.prototype.every.call(wanted, (part) => {
    while (at < items.length && !has(items[at], part)) at++;
    return at++ < items.length;
  });
}

/**
 * Whether a value has all that another has, and perhaps more. Prototypes do not count.
 * @param {any} whole
 * @param {any} part
 * @param {[object, object][]} open the pairs that are being compared, so that a cycle ends
 * @returns {boolean}
 */
function contains(whole, part, open = []) {
  if (Object.is(whole, part) || open.some(([one, other]) => one === whole && other === part)) return true;
  if (!isObject(whole) || !isObject(part) || toString.call(whole) !== toString.call(part) || className(whole) !== className(part)) return false;
  /** @type {(one: unknown, other: unknown) => boolean} */
  const has = (one, other) => contains(one, other, [...open, [whole, part]]);
  const isList = Array.isArray(part) || types.isTypedArray(part);
  const keys = isList ? otherKeysOf(part) : Reflect.ownKeys(part).filter((key) => propertyIsEnumerable.call(part, key));
  if (!keys.every((key) => propertyIsEnumerable.call(whole, key) && has(whole[key], part[key]))) return false;
  if (isList) return (ArrayBuffer.isView(part) && compare(view(whole), view(part)) === 0) || hasInOrder(whole, part, has);
  if (isBinary(part)) return hasInOrder(view(whole), view(part), Object.is);
  if (types.isSet(part)) return hasEach([...whole], [...part], has);
  if (types.isMap(part)) return hasEach([...whole], [...part], (one, other) => has(one[0], other[0]) && has(one[1], other[1]));
  if (part instanceof Error) return ["name", "message", "cause", "errors"].every((key) => [undefined, ""].includes(Reflect.get(part, key)) || has(whole[key], Reflect.get(part, key)));
  return haveSameContents(whole, part, has, true);
}

module.exports = { contains, isDeepEqual: comparer(false), isDeepStrictEqual: comparer(true) };
