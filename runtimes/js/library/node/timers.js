// Node's timers, over the event loop's one-shot ones.
"use strict";

const timers = require("../internal/native.js").group("timers");
const context = require("../internal/native.js").group("context");

const LONGEST_DELAY = 2 ** 31 - 1;

/**
 * Timers that have been converted to a number, so that `clearTimeout` can find them by it.
 * @type {Map<number, Timeout>}
 */
const numbered = new Map();
let lastNumber = 0;

class Timeout {
  #run;
  #delay;
  #id = 0;
  #number = 0;
  #held = true;
  #isCleared = false;

  /**
   * @param {Function} callback
   * @param {number} delay
   * @param {unknown[]} values
   * @param {boolean} repeats
   */
  constructor(callback, delay, values, repeats) {
    if (typeof callback !== "function") throw require("../internal/errors.js").wrongType("callback", "of type function", callback);
    this.#delay = delay;
    // `refresh` may be called from another context, which must not replace this one.
    const created = context.capture();
    this.#run = () => {
      context.resume(created);
      if (repeats) this.refresh();
      else numbered.delete(this.#number);
      callback.apply(this, values);
    };
    this.refresh();
  }

  refresh() {
    if (this.#isCleared) return this;
    timers.cancel(this.#id);
    this.#id = timers.start(this.#run, this.#delay);
    return this.#hold(this.#held);
  }

  close() {
    this.#isCleared = true;
    timers.cancel(this.#id);
    numbered.delete(this.#number);
    return this;
  }

  ref() {
    return this.#hold(true);
  }

  unref() {
    return this.#hold(false);
  }

  hasRef() {
    return this.#held;
  }

  /** @param {boolean} held */
  #hold(held) {
    timers.hold(this.#id, (this.#held = held));
    return this;
  }

  [Symbol.dispose]() {
    this.close();
  }

  [Symbol.toPrimitive]() {
    numbered.set((this.#number ||= ++lastNumber), this);
    return this.#number;
  }
}

/** @param {any} delay */
const clamped = (delay) => (delay >= 1 && delay <= LONGEST_DELAY ? Math.trunc(delay) : 1);

/** @param {unknown} timer */
const clear = (timer) => void (timer instanceof Timeout ? timer : numbered.get(Number(timer)))?.close();

const promises = () => require("./timers/promises.js");

module.exports = {
  /** @type {(callback: Function, delay?: number, ...values: unknown[]) => Timeout} */
  setTimeout: (callback, delay, ...values) => new Timeout(callback, clamped(delay), values, false),
  /** @type {(callback: Function, delay?: number, ...values: unknown[]) => Timeout} */
  setInterval: (callback, delay, ...values) => new Timeout(callback, clamped(delay), values, true),
  /** @type {(callback: Function, ...values: unknown[]) => Timeout} */
  setImmediate: (callback, ...values) => new Timeout(callback, 0, values, false),
  clearTimeout: clear,
  clearInterval: clear,
  clearImmediate: clear,
  get promises() {
    return promises();
  },
};

for (const name of /** @type {const} */ (["setTimeout", "setImmediate"])) {
  Object.defineProperty(module.exports[name], Symbol.for("nodejs.util.promisify.custom"), { get: () => promises()[name] });
}
