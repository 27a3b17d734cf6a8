// The helpers of node:util that wrap a function.
"use strict";

const { checkType, labelled } = require("../internal/errors.js");

const PROMISIFIED = Symbol.for("nodejs.util.promisify.custom");

/** @param {Function} promisified */
const marked = (promisified) => Object.defineProperty(promisified, PROMISIFIED, { value: promisified, configurable: true });

/** @param {any} original */
function promisify(original) {
  checkType("original", original, "function");
  if (original[PROMISIFIED]) {
    checkType("util.promisify.custom", original[PROMISIFIED], "function");
    return marked(original[PROMISIFIED]);
  }
  /** @this {unknown} @param {unknown[]} values */
  function promisified(...values) {
    return new Promise((resolve, reject) => {
      original.call(this, ...values, (/** @type {unknown} */ error, /** @type {unknown} */ value) => (error ? reject(error) : resolve(value)));
    });
  }
  Object.setPrototypeOf(promisified, Object.getPrototypeOf(original));
  return Object.defineProperties(marked(promisified), Object.getOwnPropertyDescriptors(original));
}
promisify.custom = PROMISIFIED;

/** @param {Function} original */
function callbackify(original) {
  checkType("original", original, "function");
  /** @this {unknown} @param {any[]} values */
  function callbackified(...values) {
    checkType("last argument", values.at(-1), "function");
    const callback = values.pop().bind(this);
    original.apply(this, values).then(
      (/** @type {unknown} */ value) => process.nextTick(callback, null, value),
      (/** @type {unknown} */ reason) => process.nextTick(callback, reason || Object.assign(labelled(Error, "ERR_FALSY_VALUE_REJECTION", "Promise was rejected with falsy value"), { reason })),
    );
  }
  const properties = Object.getOwnPropertyDescriptors(original);
  if (typeof properties.length?.value === "number") properties.length.value++;
  if (typeof properties.name?.value === "string") properties.name.value += "Callbackified";
  return Object.defineProperties(callbackified, properties);
}

/** @type {Set<string>} */
const warnedCodes = new Set();

/** @param {Function} original @param {string} message @param {string} [code] */
function deprecate(original, message, code) {
  if (code !== undefined) checkType("code", code, "string");
  let hasWarned = false;
  /** @this {unknown} @param {unknown[]} values */
  function deprecated(...values) {
    if (!hasWarned && !process.noDeprecation) {
      hasWarned = true;
      if (code === undefined || !warnedCodes.has(code)) process.emitWarning(message, "DeprecationWarning", code);
      if (code !== undefined) warnedCodes.add(code);
    }
    return new.target ? Reflect.construct(original, values, new.target) : original.apply(this, values);
  }
  if (original.prototype) deprecated.prototype = original.prototype;
  return Object.setPrototypeOf(Object.defineProperty(deprecated, "length", { value: original.length }), original);
}

module.exports = { callbackify, deprecate, promisify };
