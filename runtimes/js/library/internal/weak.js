// QuickJS counts references, so it frees an object the moment that the last one goes. These make that less sudden.
"use strict";

const native = require("./native.js");

/** Code that works under Node may rest on the collector's not coming at once, as undici's response bodies do. */
const FINALIZER_DELAY_MS = 10_000;

/** @type {unknown[]} */
const kept = [];

/**
 * The standard keeps a WeakRef's target alive until the promises' jobs have all run.
 * @template T
 * @param {T} target
 */
function keep(target) {
  if (target !== undefined && kept.push(target) === 1) queueMicrotask(() => native.group("process").nextTick(() => (kept.length = 0)));
  return target;
}

/** @param {Function} cleanUp */
const delayed = (cleanUp) => (/** @type {unknown} */ held) => void require("../node/timers.js").setTimeout(cleanUp, FINALIZER_DELAY_MS, held).unref();

/** @param {{ WeakRef: any, FinalizationRegistry: any }} engine */
module.exports = (engine) => ({
  WeakRef: class WeakRef extends engine.WeakRef {
    /** @param {object} target */
    constructor(target) {
      super(keep(target));
    }

    deref() {
      return keep(super.deref());
    }
  },
  FinalizationRegistry: class FinalizationRegistry extends engine.FinalizationRegistry {
    /** @param {unknown} cleanUp */
    constructor(cleanUp) {
      super(typeof cleanUp === "function" ? delayed(cleanUp) : cleanUp);
    }
  },
});
