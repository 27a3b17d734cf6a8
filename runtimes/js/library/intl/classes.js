// Gives Intl's classes the shape that they have in Node.
"use strict";

/**
 * Names a class in `Object.prototype.toString`.
 * @param {Function} Class
 */
const tagClass = (Class) => void Object.defineProperty(Class.prototype, Symbol.toStringTag, { value: `Intl.${Class.name}`, configurable: true });

/**
 * Returns a constructor for the class that may also be called without `new`, as the three oldest of Intl's may.
 * @template {new (...values: any[]) => any} Class
 * @param {Class} Class
 * @returns {Class}
 */
function callable(Class) {
  /** @type {any} */
  const Callable = function (/** @type {unknown[]} */ ...values) {
    return Reflect.construct(Class, values, new.target ?? Callable);
  };
  Object.defineProperties(Callable, Object.getOwnPropertyDescriptors(Class));
  Class.prototype.constructor = Callable;
  return Callable;
}

module.exports = { callable, tagClass };
