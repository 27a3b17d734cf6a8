// Timers as promises.
"use strict";

const timers = require("../timers.js");

/** @typedef {{ signal?: AbortSignal, ref?: boolean }} Options */

/**
 * @param {(callback: () => void) => { close(): unknown, unref(): unknown }} start
 * @param {unknown} value
 * @param {Options} [options]
 */
function wait(start, value, { signal, ref = true } = {}) {
  return new Promise((resolve, reject) => {
    const timer = start(() => {
      signal?.removeEventListener("abort", abort);
      resolve(value);
    });
    if (!ref) timer.unref();
    const abort = () => {
      timer.close();
      reject(signal && require("../../internal/errors.js").aborted(signal));
    };
    if (signal?.aborted) abort();
    else signal?.addEventListener("abort", abort);
  });
}

/** @type {(delay?: number, value?: unknown, options?: Options) => Promise<unknown>} */
const setTimeout = (delay, value, options) => wait((callback) => timers.setTimeout(callback, delay), value, options);
/** @type {(value?: unknown, options?: Options) => Promise<unknown>} */
const setImmediate = (value, options) => wait(timers.setImmediate, value, options);

/** @param {number} delay @param {unknown} value @param {Options} [options] */
async function* setInterval(delay, value, options) {
  for (;;) yield await setTimeout(delay, value, options);
}

const scheduler = {
  /** @type {(delay: number, options?: Options) => Promise<unknown>} */
  wait: (delay, options) => setTimeout(delay, undefined, options),
  yield: () => setImmediate(),
};

module.exports = { scheduler, setImmediate, setInterval, setTimeout };
