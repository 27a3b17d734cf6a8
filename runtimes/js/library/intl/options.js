// Reads options as ECMA-402 does, with V8's messages. `owner` is the class or method that a message names.
"use strict";

const NONE = Object.freeze(Object.create(null));
/** The form of a value in a tag's Unicode extension, such as `islamic-civil`. */
const KEYWORD_VALUE = /^[a-z\d]{3,8}(?:-[a-z\d]{3,8})*$/i;

/**
 * The older classes take any value but `null` for their options.
 * @type {(options: unknown, owner: string) => any}
 */
function coerceOptions(options, owner) {
  if (options === null) throw new TypeError(`${owner} called on null or undefined`);
  return options === undefined ? NONE : Object(options);
}

/** @type {(options: unknown) => any} */
function requireOptions(options) {
  if (options !== undefined && Object(options) !== options) throw new TypeError("Incorrect options information provided");
  return options ?? NONE;
}

/**
 * @template {string | undefined} Fallback
 * @param {any} options
 * @param {string} name
 * @param {readonly string[] | undefined} allowed
 * @param {Fallback} fallback
 * @param {string} owner
 * @returns {string | Fallback}
 */
function stringOption(options, name, allowed, fallback, owner) {
  const value = options[name];
  if (value === undefined) return fallback;
  const text = `${value}`;
  if (allowed && !allowed.includes(text)) throw new RangeError(`Value ${text} out of range for ${owner} options property ${name}`);
  return text;
}

/** @type {(options: any, name: string) => boolean | undefined} */
function booleanOption(options, name) {
  const value = options[name];
  return value === undefined ? undefined : Boolean(value);
}

/**
 * @template {number | undefined} Fallback
 * @param {any} value
 * @param {string} name
 * @param {number} least
 * @param {number} most
 * @param {Fallback} fallback
 * @returns {number | Fallback}
 */
function numberInRange(value, name, least, most, fallback) {
  if (value === undefined) return fallback;
  const number = +value;
  if (!(number >= least && number <= most)) throw new RangeError(`${name} value is out of range.`);
  return Math.floor(number) + 0;
}

/**
 * Reads an option whose value could stand in a tag, such as `calendar`.
 * @type {(options: any, name: string) => string | undefined}
 */
function keywordOption(options, name) {
  const value = stringOption(options, name, undefined, undefined, "");
  if (value !== undefined && !KEYWORD_VALUE.test(value)) throw new RangeError(`Invalid ${name} : ${value}`);
  return value;
}

/**
 * Both matchers give the same answers, as in Node, so the option is only checked.
 * @type {(options: any, owner: string) => void}
 */
const checkMatcher = (options, owner) => void stringOption(options, "localeMatcher", ["lookup", "best fit"], undefined, owner);

module.exports = { KEYWORD_VALUE, booleanOption, checkMatcher, coerceOptions, keywordOption, numberInRange, requireOptions, stringOption };
