// What Web IDL requires of every interface: its shape, and the conversion of its arguments.
"use strict";

const INSPECT = Symbol.for("nodejs.util.inspect.custom");
const ENUMERABLE = { enumerable: true };

/** The library passes this to a constructor that users may not call, or to skip checks that it has made itself. */
const INTERNAL = Symbol("internal");

/** The key of a transferable object's method that returns its successor, or nothing if it cannot be transferred now. */
const TRANSFER = Symbol("transfer");

/**
 * Makes a class's members enumerable, and gives it a tag.
 * @param {Function} Class
 * @param {object} [options]
 * @param {string[]} [options.statics] the static methods that are public
 * @param {string[]} [options.shown] the attributes that `util.inspect` prints
 */
function defineInterface(Class, { statics = [], shown } = {}) {
  const { prototype } = Class;
  for (const name of Object.getOwnPropertyNames(prototype)) if (name !== "constructor") Object.defineProperty(prototype, name, ENUMERABLE);
  for (const name of statics) Object.defineProperty(Class, name, ENUMERABLE);
  Object.defineProperty(prototype, Symbol.toStringTag, { value: Class.name, configurable: true });
  if (shown) defineInspection(Class, (object) => Object.fromEntries(shown.map((name) => [name, object[name]])));
}

/**
 * Has `util.inspect` print the class's name, and then what `summarize` returns.
 * @param {Function} Class
 * @param {(object: any) => object} summarize
 */
function defineInspection(Class, summarize) {
  /** @type {(this: object, depth: number, options: any, inspect: Function) => string} */
  const value = function (depth, options, inspect) {
    const { name } = this.constructor;
    return depth < 0 ? name : `${name} ${inspect(summarize(this), { ...options, depth })}`;
  };
  Object.defineProperty(Class.prototype, INSPECT, { value, writable: true, configurable: true });
}

/**
 * Adds an attribute whose name is not known to the class's body.
 * @param {Function} Class
 * @param {string} name
 * @param {(object: any) => unknown} read
 * @param {(object: any, value: unknown) => void} [write]
 */
function defineAttribute(Class, name, read, write) {
  // Accessors take their names from the key.
  const accessors = {
    /** @returns {unknown} */
    get [name]() {
      return read(this);
    },
    set [name](/** @type {unknown} */ value) {
      write?.(this, value);
    },
  };
  Object.defineProperty(Class.prototype, name, { ...Object.getOwnPropertyDescriptor(accessors, name), ...(!write && { set: undefined }) });
}

/**
 * @param {Function} Class
 * @param {Record<string, number>} constants
 */
function defineConstants(Class, constants) {
  for (const [name, value] of Object.entries(constants)) {
    for (const holder of [Class, Class.prototype]) Object.defineProperty(holder, name, { value, enumerable: true });
  }
}

/** @param {string[]} names */
function missing(...names) {
  const subject = `${names.map((name) => `"${name}"`).join(" and ")} argument${names.length > 1 ? "s" : ""}`;
  return require("../internal/errors.js").coded(TypeError, "ERR_MISSING_ARGS", `The ${subject} must be specified`);
}

/** @param {unknown} key */
function checkInternal(key) {
  if (key !== INTERNAL) throw require("../internal/errors.js").coded(TypeError, "ERR_ILLEGAL_CONSTRUCTOR", "Illegal constructor");
}

/** @type {(value: unknown) => boolean} */
const isObject = (value) => (typeof value === "object" ? value !== null : typeof value === "function");

/** @type {Record<string, any>} */
const NO_MEMBERS = Object.freeze(Object.create(null));

/**
 * @param {any} value
 * @returns {Record<string, any>}
 */
function toDictionary(value, name = "options") {
  if (value === undefined || value === null) return NO_MEMBERS;
  if (!isObject(value)) throw require("../internal/errors.js").wrongType(name, "of type object", value);
  return value;
}

/**
 * @param {unknown} value
 * @param {string[]} allowed
 * @param {string} name
 */
function toEnum(value, allowed, name) {
  const text = `${value}`;
  if (!allowed.includes(text)) throw new TypeError(`${name}: ${text} is not an accepted type. Expected one of ${allowed.join(", ")}.`);
  return text;
}

/** @param {unknown} value */
const toUsvString = (value) => `${value}`.toWellFormed();

module.exports = { INSPECT, INTERNAL, TRANSFER, checkInternal, defineAttribute, defineConstants, defineInspection, defineInterface, isObject, missing, toDictionary, toEnum, toUsvString };
