// Reads CLDR's data, a few kilobytes at a time, from the file whose format cldr/pack.mjs describes.
"use strict";

const native = require("../internal/native.js");
const { Memo } = require("./memo.js");

const PACK = "/env/cldr.pack";
const PLACE_BYTES = 8;
const READ_ONLY = 0;
const NO_FLUSH = 0;
const RAW_DEFLATE = -15;

/** @typedef {[offset: number, length: number]} Place */

/** @type {(offset: number, length: number) => Uint8Array<ArrayBuffer>} */
function read(offset, length) {
  const files = native.group("files");
  // A snapshot cannot hold an open file.
  const descriptor = files.open(PACK, READ_ONLY);
  try {
    return files.read(descriptor, length, offset);
  } finally {
    files.close(descriptor);
  }
}

/** @type {(offset: number) => Place} */
function readPlace(offset) {
  const [start, length] = new Uint32Array(read(offset, PLACE_BYTES).buffer);
  return [start, length];
}

/** @param {Uint8Array} input */
function inflate(input) {
  const inflater = native.group("zlib").inflater(RAW_DEFLATE, new Uint8Array());
  let output = new Uint8Array(input.length * 4);
  for (let length = 0; ; output = new Uint8Array(output.buffer.transfer(length * 2))) {
    const [used, written] = inflater.step(NO_FLUSH, input, output.subarray(length));
    length += written;
    if (length < output.length) return output.subarray(0, length);
    input = input.subarray(used);
  }
}

const isRecord = (/** @type {unknown} */ value) => typeof value === "object" && value !== null && !Array.isArray(value);

/** @type {(base: any, changes: any) => unknown} */
function applyChanges(base, changes) {
  if (!isRecord(base) || !isRecord(changes)) return changes;
  for (const key of Object.keys(changes)) {
    if (changes[key] === null) delete base[key];
    else base[key] = applyChanges(base[key], changes[key]);
  }
  return base;
}

/** @type {(place: Place) => any} */
function readEntry([offset, length]) {
  const [value, base] = JSON.parse(native.group("codec").decode(inflate(read(offset, length)), "utf8"));
  return base ? applyChanges(readEntry(base), value) : value;
}

/** The locales are in ASCII order. @type {{ locales: string[], tables: Record<string, number>, shared: Record<string, Place> } | undefined} */
let knownDirectory;

/** Sorting needs no data, so even the directory is read only on demand. @returns {NonNullable<typeof knownDirectory>} */
const directory = () => (knownDirectory ??= readEntry(readPlace(0)));

/** @param {string} locale */
function indexOf(locale) {
  const { locales } = directory();
  let low = 0;
  let high = locales.length;
  while (low < high) {
    const middle = (low + high) >> 1;
    if (locales[middle] < locale) low = middle + 1;
    else high = middle;
  }
  return locales[low] === locale ? low : -1;
}

const hasLocale = (/** @type {string} */ locale) => indexOf(locale) >= 0;

/** @type {import("./memo.js").Of<any>} */
const entries = new Memo(64);

/**
 * The value is shared, so it must not be changed.
 * @param {string} section
 * @param {string} locale a tag that `hasLocale` accepts
 */
const localeData = (section, locale) => entries.get(`${section} ${locale}`, () => readEntry(readPlace(directory().tables[section] + indexOf(locale) * PLACE_BYTES)));

const sharedData = (/** @type {string} */ section) => entries.get(section, () => readEntry(directory().shared[section]));

module.exports = { hasLocale, localeData, sharedData };
