// EventTarget, and the `on…` attributes of its subclasses.
"use strict";

const { defineAttribute, defineInterface, isObject, missing } = require("./webidl.js");

/** A target's method with this key is told a type, and the number of its listeners, whenever that number changes. */
const LISTENERS_CHANGED = Symbol("listenersChanged");
/** A listener with this option is called even after `stopImmediatePropagation`. */
const RESISTS_STOP = Symbol("resistsStop");

const errors = () => require("../internal/errors.js");

/** @typedef {{ callback: any, key: unknown, isOnce: boolean, isPassive: boolean, resistsStop: boolean, release?: () => void }} Listener */

/** Reports an exception as uncaught, so that the other listeners still run. @param {unknown} error */
const report = (error) =>
  queueMicrotask(() => {
    throw error;
  });

/** @param {any} options */
const isCapturing = (options) => Boolean(isObject(options) ? options.capture : options);

/** @type {WeakMap<object, object>} */
const capturingKeys = new WeakMap();

/**
 * Returns a listener's key among those of its type. A callback may be there twice, if it captures in one.
 * @param {any} callback
 * @param {boolean} captures
 */
function keyOf(callback, captures) {
  if (!captures || !isObject(callback)) return callback;
  if (!capturingKeys.has(callback)) capturingKeys.set(callback, {});
  return capturingKeys.get(callback);
}

/** @type {(target: EventTarget) => Map<string, Map<unknown, Listener>>} */
let tableOf;
/** @type {(target: EventTarget, event: unknown, isTrusted: boolean) => boolean} */
let dispatch;

class EventTarget {
  /** @type {Map<string, Map<unknown, Listener>> | undefined} */
  #listeners;

  static {
    tableOf = (target) => (target.#listeners ??= new Map());
    dispatch = (target, event, isTrusted) => target.#dispatch(event, isTrusted);
  }

  /** @param {unknown} type @param {any} callback @param {any} [options] */
  addEventListener(type, callback, options = undefined) {
    if (arguments.length < 2) throw missing("type", "listener");
    const [name, table] = [`${type}`, tableOf(this)];
    const { once, passive, signal, [RESISTS_STOP]: resistsStop = false } = isObject(options) ? options : {};
    /** @type {Listener} */
    const listener = { callback, key: keyOf(callback, isCapturing(options)), isOnce: Boolean(once), isPassive: Boolean(passive), resistsStop };
    if (signal && typeof signal.aborted !== "boolean") throw errors().wrongType("options.signal", "an instance of AbortSignal", signal);
    if (callback === null || callback === undefined) return;
    if (!isObject(callback)) throw errors().wrongType("listener", "an instance of EventListener", callback);
    const listeners = table.get(name) ?? new Map();
    if (signal?.aborted || listeners.has(listener.key)) return;
    table.set(name, listeners.set(listener.key, listener));
    if (signal) {
      const remove = () => this.#remove(name, listener);
      signal.addEventListener("abort", remove);
      listener.release = () => signal.removeEventListener("abort", remove);
    }
    /** @type {any} */ (this)[LISTENERS_CHANGED]?.(name, listeners.size);
  }

  /** @param {unknown} type @param {any} callback @param {any} [options] */
  removeEventListener(type, callback, options = undefined) {
    if (arguments.length < 2) throw missing("type", "listener");
    const listener = this.#listeners?.get(`${type}`)?.get(keyOf(callback, isCapturing(options)));
    if (listener) this.#remove(`${type}`, listener);
  }

  /** @param {unknown} event */
  dispatchEvent(event) {
    if (arguments.length < 1) throw missing("event");
    return this.#dispatch(event, false);
  }

  /** @param {string} type @param {Listener} listener */
  #remove(type, listener) {
    const listeners = this.#listeners?.get(type);
    if (!listeners || !listener.callback) return;
    listeners.delete(listener.key);
    if (listeners.size === 0) this.#listeners?.delete(type);
    // A dispatch that is under way must skip it.
    listener.callback = undefined;
    listener.release?.();
    /** @type {any} */ (this)[LISTENERS_CHANGED]?.(type, listeners.size);
  }

  /** @param {unknown} event @param {boolean} isTrusted */
  #dispatch(event, isTrusted) {
    const state = require("./event.js").stateOf(event);
    if (state.isDispatching) throw errors().coded(Error, "ERR_EVENT_RECURSION", `The event "${state.type}" is already being dispatched`);
    Object.assign(state, { target: this, isDispatching: true, isTrusted });
    for (const listener of Array.from(this.#listeners?.get(state.type)?.values() ?? [])) {
      const { callback } = listener;
      if (!callback || (state.isStopped && !listener.resistsStop)) continue;
      if (listener.isOnce) this.#remove(state.type, listener);
      state.isPassive = listener.isPassive;
      try {
        if (typeof callback === "function") callback.call(this, event);
        else callback.handleEvent?.(event);
      } catch (error) {
        report(error);
      }
    }
    state.isDispatching = state.isPassive = state.isStopped = false;
    return !state.isCanceled;
  }
}

defineInterface(EventTarget, { shown: [] });

/** @type {(target: any, type: string) => any[]} */
const listenersOf = (target, type) => Array.from(tableOf(target).get(type)?.values() ?? [], ({ callback }) => callback);

/**
 * Dispatches an event of the platform's own.
 * @param {EventTarget} target
 * @param {object | string} event or only its type
 */
const fire = (target, event) => dispatch(target, typeof event === "string" ? new (require("./event.js").Event)(event) : event, true);

/** The listener behind an attribute such as `onabort`. A handler that replaces another keeps its place. */
class Slot {
  /** @type {any} */
  handler;

  /** @param {any} event */
  handleEvent(event) {
    this.handler.call(event.currentTarget, event);
  }
}

/** @type {(target: EventTarget, type: string) => Slot | undefined} */
const slotOf = (target, type) => listenersOf(target, type).find((callback) => callback instanceof Slot);

/**
 * @param {Function} Class
 * @param {string[]} types
 */
function defineHandlers(Class, types) {
  for (const type of types) {
    defineAttribute(Class, `on${type}`, (target) => slotOf(target, type)?.handler ?? null, (target, handler) => {
      const slot = Object.assign(slotOf(target, type) ?? new Slot(), { handler });
      EventTarget.prototype[typeof handler === "function" ? "addEventListener" : "removeEventListener"].call(target, type, slot);
    });
  }
}

/** @param {EventTarget} target */
const typesOf = (target) => [...tableOf(target).keys()];

module.exports = { EventTarget, LISTENERS_CHANGED, RESISTS_STOP, defineHandlers, fire, listenersOf, report, typesOf };
