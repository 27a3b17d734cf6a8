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

/**
 * A registration lasts until its finalizer has run. `siblings` are those with the same token, which `unregister` empties.
 * @typedef {{ held: unknown, siblings?: Set<Registration> }} Registration
 */

/** @param {Function} cleanUp */
const delayed = (cleanUp) => (/** @type {Registration} */ registration) => {
  const finalize = () => registration.siblings?.delete(registration) === false || cleanUp(registration.held);
  require("../node/timers.js").setTimeout(finalize, FINALIZER_DELAY_MS).unref();
};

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
    /** @type {WeakMap<object, Set<Registration>>} */
    #byToken = new WeakMap();

    /** @param {unknown} cleanUp */
    constructor(cleanUp) {
      super(typeof cleanUp === "function" ? delayed(cleanUp) : cleanUp);
    }

    /** @param {object} target @param {unknown} held @param {object} [token] */
    register(target, held, token) {
      /** @type {Registration} */
      const registration = { held };
      // The engine refuses a target that holds itself.
      super.register(target, held === target ? held : registration, token);
      if (token === undefined) return;
      registration.siblings = (this.#byToken.get(token) ?? new Set()).add(registration);
      this.#byToken.set(token, registration.siblings);
    }

    /** @param {object} token */
    unregister(token) {
      super.unregister(token);
      const registrations = this.#byToken.get(token);
      const hadAny = Boolean(registrations?.size);
      registrations?.clear();
      return hadAny;
    }
  },
});
