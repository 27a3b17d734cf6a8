// The error classes of `WebAssembly`.
"use strict";

/**
 * Makes a class that, like the language's own errors, can be called without `new`.
 * @param {string} name
 * @returns {ErrorConstructor}
 */
function errorClass(name) {
  /** @type {any} */
  const Kind = function (/** @type {unknown} */ message, /** @type {unknown[]} */ ...rest) {
    return Reflect.construct(Error, [message, ...rest], new.target ?? Kind);
  };
  const hidden = { writable: true, configurable: true };
  Kind.prototype = Object.create(Error.prototype, { constructor: { value: Kind, ...hidden }, name: { value: name, ...hidden }, message: { value: "", ...hidden } });
  return Object.defineProperty(Object.setPrototypeOf(Kind, Error), "name", { value: name });
}

const [CompileError, LinkError, RuntimeError] = ["CompileError", "LinkError", "RuntimeError"].map(errorClass);

/** @type {Record<string, ErrorConstructor | RangeErrorConstructor>} */
const CLASSES = { LinkError, RangeError, RuntimeError };

/** @type {(name: string, message: string) => Error} */
const makeError = (name, message) => new CLASSES[name](message);

module.exports = { CompileError, LinkError, RuntimeError, makeError };
