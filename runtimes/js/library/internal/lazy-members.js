// Members of a module that are made when they are first read. They can be replaced, like any other.
"use strict";

/**
 * @param {object} exports
 * @param {Record<string, () => unknown>} makers
 */
module.exports = function defineLazily(exports, makers) {
  for (const [name, make] of Object.entries(makers)) {
    const set = (/** @type {unknown} */ value) => {
      // A frozen object keeps its getter.
      Reflect.defineProperty(exports, name, { value, writable: true });
      return value;
    };
    Object.defineProperty(exports, name, { configurable: true, enumerable: true, get: () => set(make()), set });
  }
};
