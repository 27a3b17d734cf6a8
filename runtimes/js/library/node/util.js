// Node's helpers. The formatter is large, and loads only when it is called.
"use strict";

const { TextDecoder, TextEncoder } = require("../web/encoding.js");
const { wrongType } = require("../internal/errors.js");

/** @type {() => any} */
const formatter = () => require("../internal/inspect.js");
const PROMISIFIED = Symbol.for("nodejs.util.promisify.custom");

/** @param {any[]} values */
const inspect = (...values) => formatter().inspect(...values);
inspect.custom = Symbol.for("nodejs.util.inspect.custom");
for (const name of ["colors", "styles", "defaultOptions"]) {
  Object.defineProperty(inspect, name, {
    get: () => formatter().inspect[name],
    set(value) {
      formatter().inspect[name] = value;
    },
  });
}

/** @param {any} original */
function promisify(original) {
  if (typeof original !== "function") throw wrongType("original", "of type function", original);
  if (original[PROMISIFIED]) return original[PROMISIFIED];
  /** @this {unknown} @param {unknown[]} values */
  function promisified(...values) {
    return new Promise((resolve, reject) => {
      original.call(this, ...values, (/** @type {unknown} */ error, /** @type {unknown} */ value) => (error ? reject(error) : resolve(value)));
    });
  }
  return Object.defineProperties(promisified, { ...Object.getOwnPropertyDescriptors(original), prototype: {}, [PROMISIFIED]: { value: promisified } });
}
promisify.custom = PROMISIFIED;

/** @param {Function} original */
function callbackify(original) {
  /** @this {unknown} @param {any[]} values */
  return function (...values) {
    const callback = values.pop().bind(this);
    original.apply(this, values).then(
      (/** @type {unknown} */ value) => process.nextTick(callback, null, value),
      (/** @type {unknown} */ reason) => process.nextTick(callback, reason || Object.assign(new Error("Promise was rejected with falsy value"), { reason })),
    );
  };
}

/** @param {Function} derived @param {Function} base */
function inherits(derived, base) {
  Object.defineProperty(derived, "super_", { value: base, writable: true, configurable: true });
  Object.setPrototypeOf(derived.prototype, base.prototype);
}

/** @param {Function} original @param {string} message */
function deprecate(original, message) {
  let hasWarned = false;
  /** @this {unknown} @param {unknown[]} values */
  function deprecated(...values) {
    if (!hasWarned) process.emitWarning(message);
    hasWarned = true;
    return new.target ? Reflect.construct(original, values, new.target) : original.apply(this, values);
  }
  deprecated.prototype = original.prototype;
  return deprecated;
}

/** @param {string} section */
function debuglog(section) {
  const enabled = (process.env.NODE_DEBUG ?? "").toLowerCase().split(",").some((wanted) => wanted === "*" || wanted === section.toLowerCase());
  /** @param {unknown[]} values */
  const log = (...values) => void (enabled && console.error(`${section.toUpperCase()} ${process.pid}:`, formatter().format(...values)));
  return Object.assign(log, { enabled });
}

module.exports = {
  TextDecoder,
  TextEncoder,
  _extend: Object.assign,
  callbackify,
  debug: debuglog,
  debuglog,
  deprecate,
  /** @param {unknown[]} values */
  format: (...values) => formatter().format(...values),
  /** @param {unknown[]} values */
  formatWithOptions: (...values) => formatter().formatWithOptions(...values),
  inherits,
  inspect,
  isArray: Array.isArray,
  /** @type {(one: unknown, other: unknown) => boolean} */
  isDeepStrictEqual: (one, other) => require("../internal/comparisons.js").isDeepStrictEqual(one, other),
  promisify,
  /** @param {string} text */
  stripVTControlCharacters: (text) => formatter().stripVTControlCharacters(text),
  /** The log is not a terminal. @type {(style: unknown, text: string) => string} */
  styleText: (_, text) => text,
  /** @param {unknown} text */
  toUSVString: (text) => String(text).toWellFormed(),
  get types() {
    return require("./util/types.js");
  },
};

// Node 22 still has these.
/** @type {Record<string, (value: any) => boolean>} */
const LEGACY_TESTS = {
  isBoolean: (value) => typeof value === "boolean",
  isBuffer: (value) => Buffer.isBuffer(value),
  isDate: (value) => value instanceof Date,
  isError: (value) => value instanceof Error,
  isFunction: (value) => typeof value === "function",
  isNull: (value) => value === null,
  isNullOrUndefined: (value) => value === null || value === undefined,
  isNumber: (value) => typeof value === "number",
  isObject: (value) => typeof value === "object" && value !== null,
  isPrimitive: (value) => Object(value) !== value,
  isRegExp: (value) => value instanceof RegExp,
  isString: (value) => typeof value === "string",
  isSymbol: (value) => typeof value === "symbol",
  isUndefined: (value) => value === undefined,
};
Object.assign(module.exports, LEGACY_TESTS);
