// The binary of the package bcrypt, from version 5. The package's JavaScript checks the types of the arguments.
"use strict";

const { asAddon, later } = require("../../internal/addon.js");
const { concat, decode, encode, toBytes } = require("../../internal/bytes.js");
const native = require("../../internal/native.js");

const DIGITS = "./ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789";
const BASE64_DIGITS = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/";
const SETTING = /^\$[0-2]([ab]?)\$(0[2-9]|[12]\d|3[01])\$([./A-Za-z\d]{22})/;
const KEY_BYTES = 72;
/** The last of the hash's 24 bytes is not written. */
const HASH_BYTES = 23;

/** @type {(text: string, from: string, to: string) => string} */
const translate = (text, from, to) => Array.from(text, (digit) => to[from.indexOf(digit)] ?? "").join("");

/** @type {(bytes: Uint8Array) => string} */
const toDigits = (bytes) => translate(decode(bytes, "base64"), BASE64_DIGITS, DIGITS);

/** @type {(minor: string, cost: number, salt: Uint8Array) => string} */
const setting = (minor, cost, salt) => `$2${minor}$${String(cost).padStart(2, "0")}$${toDigits(salt)}`;

/**
 * As in the addon, only the low byte of the cost counts.
 * @type {(minor: string, cost: number, seed: Uint8Array) => string}
 */
const makeSalt = (minor, cost, seed) => setting(minor, Math.min(Math.max(cost & 255, 4), 31), seed);

/**
 * @param {Uint8Array} password
 * @param {string} salt A hash will do, as it begins with its salt.
 */
function hash(password, salt) {
  const [, minor, cost, digits] = SETTING.exec(salt) ?? [];
  if (!digits) throw new Error("Invalid salt. Salt must be in the form of: $Vers$log2(NumRounds)$saltvalue");
  const seed = encode(translate(digits, DIGITS, BASE64_DIGITS), "base64");
  // The first version leaves out the final NUL, and those before 2b keep the length in one byte.
  const length = password.length + (minor ? 1 : 0);
  const used = Math.min(minor === "b" ? length : length & 255 || 1, KEY_BYTES);
  const key = concat([password.subarray(0, KEY_BYTES), Uint8Array.of(0)]).subarray(0, used);
  return setting(minor, Number(cost), seed) + toDigits(native.group("passwords").bcrypt(Number(cost), seed, key).subarray(0, HASH_BYTES));
}

/** @type {(password: Uint8Array, expected: string) => boolean} */
const compare = (password, expected) => SETTING.test(expected) && native.group("crypto").equal(hash(password, expected), expected);

/** @param {string} text */
function costOf(text) {
  const cost = Number.parseInt(/^\$.[^$]?\$(.*)/s.exec(text)?.[1] ?? "", 10) >>> 0;
  if (!cost) throw new Error("invalid hash provided");
  return cost;
}

/** @typedef {(error: unknown, result?: unknown) => void} Callback */

/**
 * The password is copied at once, because its owner may erase it before the work is done.
 * @type {(work: (password: Uint8Array, text: string) => unknown) => (password: unknown, text: string, callback: Callback) => void}
 */
const deferred = (work) => (password, text, callback) => later(work.bind(undefined, toBytes(password).slice(), text), callback);

module.exports = asAddon({
  gen_salt_sync: makeSalt,
  /** @type {(minor: string, cost: number, seed: Uint8Array, callback: Callback) => void} */
  gen_salt: (minor, cost, seed, callback) => later(() => makeSalt(minor, cost, seed), callback),
  /** @type {(password: unknown, salt: string) => string} */
  encrypt_sync: (password, salt) => hash(toBytes(password), salt),
  encrypt: deferred(hash),
  /** @type {(password: unknown, expected: string) => boolean} */
  compare_sync: (password, expected) => compare(toBytes(password), expected),
  compare: deferred(compare),
  get_rounds: costOf,
});
