// Event and EventTarget, with no tree for events to travel through; and the AbortSignal built on them.
"use strict";

/** @type {(event: Event, target: EventTarget, deliver: (isStopped: () => boolean) => void) => void} */
let dispatching;

class Event {
  #isStopped = false;
  cancelBubble = false;
  defaultPrevented = false;
  /** @type {EventTarget | null} */
  target = null;
  /** @type {EventTarget | null} */
  currentTarget = null;
  timeStamp = performance.now();

  static {
    dispatching = (event, target, deliver) => {
      for (const [name, value] of Object.entries({ target, currentTarget: target })) Reflect.set(event, name, value);
      deliver(() => event.#isStopped);
      Reflect.set(event, "currentTarget", null);
    };
  }

  /** @param {unknown} type @param {any} [init] */
  constructor(type, init = undefined) {
    this.type = String(type);
    this.bubbles = Boolean(init?.bubbles);
    this.cancelable = Boolean(init?.cancelable);
    this.composed = Boolean(init?.composed);
  }

  preventDefault() {
    this.defaultPrevented ||= this.cancelable;
  }

  composedPath() {
    return this.currentTarget ? [this.currentTarget] : [];
  }

  get eventPhase() {
    return this.currentTarget ? 2 : 0;
  }

  stopPropagation() {
    this.cancelBubble = true;
  }

  stopImmediatePropagation() {
    this.cancelBubble = true;
    this.#isStopped = true;
  }

  get [Symbol.toStringTag]() {
    return "Event";
  }
}

class CustomEvent extends Event {
  /** @param {unknown} type @param {any} [init] */
  constructor(type, init = undefined) {
    super(type, init);
    this.detail = init?.detail ?? null;
  }
}

class MessageEvent extends Event {
  /** @param {unknown} type @param {any} [init] */
  constructor(type, init = undefined) {
    super(type, init);
    this.data = init?.data ?? null;
    this.origin = init?.origin ?? "";
    this.lastEventId = init?.lastEventId ?? "";
    this.ports = [...(init?.ports ?? [])];
  }
}

class CloseEvent extends Event {
  /** @param {unknown} type @param {any} [init] */
  constructor(type, init = undefined) {
    super(type, init);
    this.wasClean = Boolean(init?.wasClean);
    this.code = Number(init?.code ?? 0);
    this.reason = String(init?.reason ?? "");
  }
}

class ErrorEvent extends Event {
  /** @param {unknown} type @param {any} [init] */
  constructor(type, init = undefined) {
    super(type, init);
    this.message = String(init?.message ?? "");
    this.error = init?.error;
  }
}

/** @type {(target: EventTarget, type: string) => any[]} */
let listenersOf = () => [];

class EventTarget {
  /** By type; each listener with whether it is for one event only. @type {Map<string, Map<any, boolean>>} */
  #listeners = new Map();

  static {
    listenersOf = (target, type) => [...(target.#listeners.get(type)?.keys() ?? [])];
  }

  /** @param {string} type @param {any} listener @param {any} [options] */
  addEventListener(type, listener, options) {
    const listeners = this.#listeners.get(type) ?? new Map();
    if (!listener || listeners.has(listener) || options?.signal?.aborted) return;
    this.#listeners.set(type, listeners.set(listener, Boolean(options?.once)));
    options?.signal?.addEventListener("abort", () => listeners.delete(listener));
  }

  /** @param {string} type @param {any} listener */
  removeEventListener(type, listener) {
    this.#listeners.get(type)?.delete(listener);
  }

  /** @param {Event} event */
  dispatchEvent(event) {
    const listeners = this.#listeners.get(event.type) ?? new Map();
    dispatching(event, this, (isStopped) => {
      for (const [listener, isOnce] of Array.from(listeners)) {
        if (isStopped() || !listeners.has(listener)) continue;
        if (isOnce) listeners.delete(listener);
        try {
          if (typeof listener === "function") listener.call(this, event);
          else listener.handleEvent(event);
        } catch (error) {
          // Report the exception as uncaught, so that the other listeners still run.
          queueMicrotask(() => {
            throw error;
          });
        }
      }
    });
    return !event.defaultPrevented;
  }

  get [Symbol.toStringTag]() {
    return "EventTarget";
  }
}

/** @type {(signal: AbortSignal, reason: unknown) => AbortSignal} */
let abort;

class AbortSignal extends EventTarget {
  /** @type {unknown} */
  #reason;
  /** @type {Function | null} */
  #onabort = null;

  static {
    abort = (signal, reason = new DOMException("This operation was aborted", "AbortError")) => {
      if (signal.aborted) return signal;
      signal.#reason = reason;
      signal.dispatchEvent(new Event("abort"));
      return signal;
    };
  }

  /** @param {unknown} [reason] */
  static abort(reason) {
    return abort(new AbortSignal(), reason);
  }

  /** @param {number} milliseconds */
  static timeout(milliseconds) {
    if (typeof milliseconds !== "number") throw require("../internal/errors.js").wrongType("delay", "of type number", milliseconds);
    if (!(milliseconds >= 0)) throw require("../internal/errors.js").outOfRange(`The delay must be 0 or more. Received ${milliseconds}`);
    const signal = new AbortSignal();
    setTimeout(() => abort(signal, new DOMException("The operation was aborted due to timeout", "TimeoutError")), milliseconds);
    return signal;
  }

  /** @param {Iterable<AbortSignal>} signals */
  static any(signals) {
    const signal = new AbortSignal();
    for (const source of signals) {
      if (source.aborted) return abort(signal, source.reason);
      source.addEventListener("abort", () => abort(signal, source.reason), { signal });
    }
    return signal;
  }

  get aborted() {
    return this.#reason !== undefined;
  }

  get reason() {
    return this.#reason;
  }

  get onabort() {
    return this.#onabort;
  }

  set onabort(listener) {
    this.removeEventListener("abort", this.#onabort);
    this.addEventListener("abort", (this.#onabort = listener));
  }

  throwIfAborted() {
    if (this.aborted) throw this.#reason;
  }

  get [Symbol.toStringTag]() {
    return "AbortSignal";
  }
}

class AbortController {
  #signal = new AbortSignal();

  get signal() {
    return this.#signal;
  }

  /** @param {unknown} [reason] */
  abort(reason) {
    abort(this.#signal, reason);
  }

  get [Symbol.toStringTag]() {
    return "AbortController";
  }
}

module.exports = { AbortController, AbortSignal, CloseEvent, CustomEvent, ErrorEvent, Event, EventTarget, MessageEvent, listenersOf };
