// What Node's formatter asks of the engine. Its package can only guess at these, so bundle-library.mjs has ours replace them.
"use strict";

const types = require("../node/util/types.js");
const { className, promiseDetails, proxyDetails } = require("../internal/native.js").group("types");

const { getOwnPropertySymbols, getOwnPropertyNames, keys } = Object;
const { propertyIsEnumerable } = Object.prototype;
const constants = { ALL_PROPERTIES: 0, ONLY_ENUMERABLE: 2, kPending: 0, kRejected: 2 };
/** Listing a typed array's keys makes a string of every index, so the other properties of a longer one are left out. */
const MOST_LISTED_ITEMS = 10_000;

/** @param {string} key */
const isIndex = (key) => String(Number(key) >>> 0) === key && key !== "4294967295";

/** @param {any} list @param {number} filter */
function getOwnNonIndexProperties(list, filter) {
  const isAll = filter === constants.ALL_PROPERTIES;
  const names = ArrayBuffer.isView(list) && Reflect.get(list, "length") > MOST_LISTED_ITEMS ? [] : (isAll ? getOwnPropertyNames : keys)(list);
  // Indices come first.
  return [...names.slice(names.findLastIndex(isIndex) + 1), ...getOwnPropertySymbols(list).filter((key) => isAll || propertyIsEnumerable.call(list, key))];
}

/** @param {object} value @param {boolean} withHandler */
function getProxyDetails(value, withHandler) {
  if (!types.isProxy(value)) return undefined;
  const details = proxyDetails(value) ?? [null, null];
  return withHandler ? details : details[0];
}

const UNKNOWN = { [Symbol.for("nodejs.util.inspect.custom")]: () => "<items unknown>" };

/** The engine cannot show a weak collection's or an iterator's entries. @param {unknown} _ @param {boolean} [isIterator] */
const previewEntries = (_, isIterator) => (isIterator ? [[UNKNOWN], false] : []);

module.exports = { ...types, constants, getConstructorName: className, getOwnNonIndexProperties, getPromiseDetails: promiseDetails, getProxyDetails, previewEntries };
