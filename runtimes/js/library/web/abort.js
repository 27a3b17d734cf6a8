// AbortController and AbortSignal.
"use strict";

const { EventTarget, LISTENERS_CHANGED, defineHandlers, fire } = require("./events.js");
const { INTERNAL, checkInternal, defineInterface, isObject } = require("./webidl.js");

const errors = () => require("../internal/errors.js");

/** Numbers the making and the aborting of signals, whose order matters to those that follow several. */
let clock = 0;

/** @type {(signal: AbortSignal, reason: unknown) => AbortSignal} */
let abort;
/** @type {(value: any) => boolean} */
let isSignal;

/**
 * A signal of `any` asks its sources for its state, and they know of it only while it has listeners. So a source that
 * lasts as long as the instance does not keep a signal for each request.
 */
class AbortSignal extends EventTarget {
  /** @type {unknown} */
  #reason;
  #madeAt = ++clock;
  #abortedAt = Infinity;
  /** @type {AbortSignal[] | undefined} */
  #sources;
  /** @type {Set<AbortSignal> | undefined} */
  #followers;

  /** @param {symbol} [key] */
  constructor(key = undefined) {
    checkInternal(key);
    super();
  }

  static {
    isSignal = (value) => isObject(value) && #reason in value;
    abort = (signal, reason = new DOMException("This operation was aborted", "AbortError")) => {
      if (signal.#reason !== undefined) return signal;
      signal.#reason = reason;
      signal.#abortedAt = ++clock;
      const followers = [...(signal.#followers ?? [])].sort((one, other) => one.#madeAt - other.#madeAt);
      for (const follower of followers) follower.#currentReason();
      for (const target of [signal, ...followers]) fire(target, "abort");
      return signal;
    };
  }

  /** @param {unknown} [reason] */
  static abort(reason = undefined) {
    return abort(new AbortSignal(INTERNAL), reason);
  }

  /** Unlike Node's, this takes the text of a variable, and a deadline that has passed. @param {number} milliseconds */
  static timeout(milliseconds) {
    if (Number.isNaN(Number(milliseconds))) throw errors().wrongType("delay", "of type number", milliseconds);
    const signal = new AbortSignal(INTERNAL);
    require("../node/timers.js").setTimeout(() => abort(signal, new DOMException("The operation was aborted due to timeout", "TimeoutError")), Math.max(milliseconds, 0));
    return signal;
  }

  /** @param {any} signals */
  static any(signals) {
    if (!isObject(signals) || !signals[Symbol.iterator]) throw errors().wrongType("signals", "a sequence", signals);
    const sources = Array.from(signals, (/** @type {any} */ source, index) => {
      if (typeof source?.aborted !== "boolean") throw errors().wrongType(`signals[${index}]`, "an instance of AbortSignal", source);
      return isSignal(source) ? /** @type {AbortSignal} */ (source) : adopt(source);
    });
    const signal = new AbortSignal(INTERNAL);
    signal.#reason = sources.find((source) => source.aborted)?.reason;
    if (signal.#reason === undefined) signal.#sources = [...new Set(sources.flatMap((source) => source.#sources ?? source))];
    return signal;
  }

  /** @returns {unknown} */
  #currentReason() {
    if (!this.#sources) return this.#reason;
    let first;
    for (const source of this.#sources) if (source.#abortedAt < (first ? first.#abortedAt : Infinity)) first = source;
    if (!first) return undefined;
    for (const source of this.#sources) source.#followers?.delete(this);
    this.#sources = undefined;
    return (this.#reason = first.#reason);
  }

  /** @param {string} type @param {number} count */
  [LISTENERS_CHANGED](type, count) {
    if (type !== "abort" || this.#currentReason() !== undefined) return;
    for (const source of this.#sources ?? []) (source.#followers ??= new Set())[count > 0 ? "add" : "delete"](this);
  }

  get aborted() {
    return this.#currentReason() !== undefined;
  }

  get reason() {
    return this.#currentReason();
  }

  throwIfAborted() {
    if (this.#currentReason() !== undefined) throw this.#reason;
  }
}

class AbortController {
  #signal = new AbortSignal(INTERNAL);

  get signal() {
    return this.#signal;
  }

  /** @param {unknown} [reason] */
  abort(reason = undefined) {
    abort(this.#signal, reason);
  }
}

/**
 * Returns a signal that follows one of a package's own class.
 * @param {any} foreign
 */
function adopt(foreign) {
  const signal = new AbortSignal(INTERNAL);
  if (foreign.aborted) return abort(signal, foreign.reason);
  foreign.addEventListener("abort", () => abort(signal, foreign.reason), { once: true });
  return signal;
}

const { any } = AbortSignal;

/** Returns a new signal that aborts with the source, if there is one. @param {unknown} source */
const follow = (source) => any(source ? [source] : []);

defineHandlers(AbortSignal, ["abort"]);
defineInterface(AbortSignal, { statics: ["abort", "any", "timeout"], shown: ["aborted"] });
defineInterface(AbortController, { shown: ["signal"] });

module.exports = { AbortController, AbortSignal, follow };
