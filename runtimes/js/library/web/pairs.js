// Iteration over the names and values of Headers, URLSearchParams and FormData. It sees changes that are made meanwhile.
"use strict";

const { INSPECT } = require("./webidl.js");

/** @typedef {[string, any]} Pair */

/**
 * Adds `entries`, `keys`, `values`, `forEach` and the iterator. None calls another, since a subclass may do so in reverse.
 * @param {Function} Class
 * @param {(object: any) => Pair[]} pairsOf gives the present pairs, and throws for an object of another class
 */
module.exports = function defineIterable(Class, pairsOf) {
  /** @type {ReturnType<typeof iteratorClass> | undefined} */
  let PairIterator;
  /** @type {(object: unknown, select: (pair: Pair) => unknown) => object} */
  const iterate = (object, select) => new (PairIterator ??= iteratorClass(`${Class.name} Iterator`, pairsOf))(object, select);
  const methods = {
    entries() {
      return iterate(this, (pair) => [pair[0], pair[1]]);
    },
    keys() {
      return iterate(this, (pair) => pair[0]);
    },
    values() {
      return iterate(this, (pair) => pair[1]);
    },
    /** @param {Function} callback @param {unknown} [self] */
    forEach(callback, self = undefined) {
      if (typeof callback !== "function") throw require("../internal/errors.js").wrongType("callback", "of type function", callback);
      for (let index = 0, pair; (pair = pairsOf(this)[index]); index++) callback.call(self, pair[1], pair[0], this);
    },
  };
  Object.assign(Class.prototype, methods);
  Object.defineProperty(Class.prototype, Symbol.iterator, { value: methods.entries, writable: true, configurable: true });
};

/**
 * @param {string} tag
 * @param {(object: any) => Pair[]} pairsOf
 */
function iteratorClass(tag, pairsOf) {
  class PairIterator {
    #object;
    #select;
    #index = 0;

    /** @param {unknown} object @param {(pair: Pair) => unknown} select */
    constructor(object, select) {
      pairsOf(object);
      this.#object = object;
      this.#select = select;
    }

    next() {
      const pair = pairsOf(this.#object)[this.#index];
      if (!pair) return { value: undefined, done: true };
      this.#index++;
      return { value: this.#select(pair), done: false };
    }

    /** @type {(depth: number, options: object, inspect: Function) => string} */
    [INSPECT](_, options, inspect) {
      return `${tag} {${inspect(pairsOf(this.#object).slice(this.#index).map(this.#select), options).slice(1, -1)}}`;
    }
  }
  const prototype = Object.setPrototypeOf(PairIterator.prototype, Iterator.prototype);
  delete prototype.constructor;
  Object.defineProperties(prototype, { next: { enumerable: true }, [Symbol.toStringTag]: { value: tag, configurable: true } });
  return PairIterator;
}
