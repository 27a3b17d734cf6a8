// Node's helpers. The formatter is large, and loads only when it is called.
"use strict";

const { TextDecoder, TextEncoder } = require("../web/encoding.js");
const { coded, wrongType, wrongValue } = require("../internal/errors.js");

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
  return Object.defineProperties(promisified, { ...Object.getOwnPropertyDescriptors(original), prototype: {}, [PROMISIFIED]: { value: promisified, configurable: true } });
}
promisify.custom = PROMISIFIED;

/** @param {Function} original */
function callbackify(original) {
  if (typeof original !== "function") throw wrongType("original", "of type function", original);
  /** @this {unknown} @param {any[]} values */
  function callbackified(...values) {
    if (typeof values.at(-1) !== "function") throw wrongType("callback", "of type function", values.at(-1));
    const callback = values.pop().bind(this);
    original.apply(this, values).then(
      (/** @type {unknown} */ value) => process.nextTick(callback, null, value),
      (/** @type {unknown} */ reason) => process.nextTick(callback, reason || Object.assign(coded(Error, "ERR_FALSY_VALUE_REJECTION", "Promise was rejected with falsy value"), { reason })),
    );
  }
  return Object.defineProperties(callbackified, { length: { value: original.length + 1 }, name: { value: `${original.name}Callbackified` } });
}

/** @param {Function} derived @param {Function} base */
function inherits(derived, base) {
  Object.defineProperty(derived, "super_", { value: base, writable: true, configurable: true });
  Object.setPrototypeOf(derived.prototype, base.prototype);
}

/** @param {Function} original @param {string} message @param {string} [code] */
function deprecate(original, message, code) {
  let hasWarned = false;
  /** @this {unknown} @param {unknown[]} values */
  function deprecated(...values) {
    if (!hasWarned) process.emitWarning(message, "DeprecationWarning", code);
    hasWarned = true;
    return new.target ? Reflect.construct(original, values, new.target) : original.apply(this, values);
  }
  deprecated.prototype = original.prototype;
  return Object.setPrototypeOf(Object.defineProperty(deprecated, "length", { value: original.length }), original);
}

/** @param {string} section @param {Function} [onFirstUse] */
function debuglog(section, onFirstUse) {
  const enabled = (process.env.NODE_DEBUG ?? "").toLowerCase().split(",").some((wanted) => new RegExp(`^${wanted.replace(/[^\w*]/g, "\\$&").replaceAll("*", ".*")}$`, "i").test(section));
  /** @param {unknown[]} values */
  const log = (...values) => void (enabled && console.error(`${section.toUpperCase()} ${process.pid}:`, formatter().format(...values)));
  /** @param {unknown[]} values */
  const first = (...values) => {
    const notify = onFirstUse;
    onFirstUse = undefined;
    notify?.(log);
    log(...values);
  };
  Object.assign(log, { enabled });
  return Object.assign(first, { enabled });
}

/** The log is not a terminal, so text is styled only on request. @param {string | string[]} styles @param {string} text */
function styleText(styles, text, { validateStream = true } = {}) {
  if (typeof text !== "string") throw wrongType("text", "of type string", text);
  const codes = [styles].flat().filter((style) => style !== "none").map((style) => {
    if (!formatter().inspect.colors[style]) throw wrongValue("format", style);
    return formatter().inspect.colors[style];
  });
  const isForced = ["", "1", "2", "3", "true"].includes(process.env.FORCE_COLOR ?? "0");
  return validateStream && !isForced ? text : codes.reduceRight((inner, [on, off]) => `\x1b[${on}m${inner}\x1b[${off}m`, text);
}

module.exports = {
  TextDecoder,
  TextEncoder,
  /** @type {(target: object, source: unknown) => object} */
  _extend: (target, source) => (typeof source === "object" ? Object.assign(target, source) : target),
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
  styleText,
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
