// Members of a module that are made when they are first read. They can be replaced, like any other.
"use strict";

/**
 * @param {object} exports
 * @param {Record<string, () => unknown>} makers
 */
module.exports = function defineLazily(exports, makers) {
  for (const [name, make] of Object.entries(makers)) {
    const set = (/** @type {unknown} */ value) => Object.defineProperty(exports, name, { value, writable: true });
    Object.defineProperty(exports, name, { configurable: true, enumerable: true, get: () => Reflect.get(set(make()), name), set });
  }
};
