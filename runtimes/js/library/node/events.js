// npm's EventEmitter, with the helpers that Node has added since.
"use strict";

const Base = require("events/");

const errors = () => require("../internal/errors.js");

const errorMonitor = Symbol("events.errorMonitor");
const captureRejectionSymbol = Symbol.for("nodejs.rejection");
const CAPTURES = Symbol("captureRejections");
const { init, prototype } = Base;

// npm's constructor does not pass its options on.
/** @this {any} @param {{ captureRejections?: boolean }} [options] */
function EventEmitter(options) {
  init.call(this);
  if (options?.captureRejections || module.exports.captureRejections) this[CAPTURES] = true;
}
EventEmitter.prototype = prototype;
Object.defineProperty(prototype, "constructor", { value: EventEmitter });
Object.defineProperty(EventEmitter, "defaultMaxListeners", Object.getOwnPropertyDescriptor(Base, "defaultMaxListeners") ?? {});

/** Sends a listener's rejection to the emitter's own handler, or to its `error` event. @param {any} emitter @param {unknown} error @param {unknown[]} event */
function capture(emitter, error, event) {
  if (emitter[captureRejectionSymbol]) return emitter[captureRejectionSymbol](error, ...event);
  // A rejection in a listener of `error` would otherwise come back here for ever.
  emitter[CAPTURES] = false;
  try {
    emitter.emit("error", error);
  } finally {
    emitter[CAPTURES] = true;
  }
}

/** @this {any} @param {string | symbol} name @param {unknown[]} values */
prototype.emit = function (name, ...values) {
  if (name === "error" && this._events?.[errorMonitor]) this.emit(errorMonitor, ...values);
  const listeners = this._events?.[name];
  if (listeners === undefined) {
    if (name !== "error") return false;
    if (values[0] instanceof Error) throw values[0];
    throw Object.assign(errors().coded(Error, "ERR_UNHANDLED_ERROR", `Unhandled error. (${require("../internal/inspect.js").inspect(values[0])})`), { context: values[0] });
  }
  if (typeof listeners === "function" && !this[CAPTURES]) listeners.apply(this, values);
  else callEach(this, typeof listeners === "function" ? [listeners] : listeners.slice(), name, values);
  return true;
};

/** @param {any} emitter @param {Function[]} listeners @param {string | symbol} name @param {unknown[]} values */
function callEach(emitter, listeners, name, values) {
  for (let index = 0; index < listeners.length; index++) {
    const result = listeners[index].apply(emitter, values);
    if (emitter[CAPTURES]) result?.then?.(undefined, (/** @type {unknown} */ error) => process.nextTick(capture, emitter, error, [name, ...values]));
  }
}

/** @this {any} @param {string | symbol} name @param {Function} [wanted] */
prototype.listenerCount = function (name, wanted) {
  const listeners = this._events?.[name];
  if (wanted) return this.rawListeners(name).filter((/** @type {any} */ listener) => listener === wanted || listener.listener === wanted).length;
  return typeof listeners === "function" ? 1 : (listeners?.length ?? 0);
};

/**
 * Listens to an emitter or an EventTarget, and returns a function that removes the listener.
 * @param {any} source
 * @param {string | symbol} name
 * @param {(...values: any[]) => void} listener
 */
function listen(source, name, listener) {
  if (source?.on) source.on(name, listener);
  else source?.addEventListener(name, listener);
  return () => void (source?.on ? source.removeListener(name, listener) : source?.removeEventListener(name, listener));
}

/**
 * @param {any} source
 * @param {string | symbol} name
 * @param {{ signal?: AbortSignal, close?: string[], highWaterMark?: number, lowWaterMark?: number }} [options]
 */
function on(source, name, { signal, close = [], highWaterMark = Infinity, lowWaterMark = 1 } = {}) {
  if (signal?.aborted) throw errors().aborted(signal);
  /** @type {unknown[][]} */
  const events = [];
  /** @type {{ error?: unknown } | undefined} */
  let end;
  let isPaused = false;
  /** The calls of `next` that are waiting, oldest first. @type {((result: unknown) => void)[]} */
  const waiting = [];
  const take = () => {
    const [done, value, outcome] = [events.length === 0, events.shift(), end];
    if (isPaused && events.length < lowWaterMark) {
      isPaused = false;
      source.resume();
    }
    if (done) end = {};
    return done && outcome && "error" in outcome ? Promise.reject(outcome.error) : { value, done };
  };
  const wake = () => {
    while (waiting.length > 0 && (events.length > 0 || end)) waiting.shift()?.(take());
    if (isPaused || events.length <= highWaterMark) return;
    isPaused = true;
    source.pause();
  };
  /** @param {{ error?: unknown }} how */
  const finish = (how) => {
    end ??= how;
    for (const stop of stops) stop();
    wake();
  };
  const stops = [
    listen(source, name, (...values) => (events.push(values), wake())),
    listen(name !== "error" && source.on ? source : undefined, "error", (error) => finish({ error })),
    listen(signal, "abort", () => finish({ error: signal && errors().aborted(signal) })),
    ...close.map((event) => listen(source, event, () => finish({}))),
  ];
  return {
    next: () => new Promise((resolve) => (waiting.push(resolve), wake())),
    async return() {
      finish({});
      return { done: true, value: undefined };
    },
    [Symbol.asyncIterator]() {
      return this;
    },
  };
}

module.exports = Object.assign(/** @type {any} */ (EventEmitter), {
  EventEmitter,
  captureRejectionSymbol,
  captureRejections: false,
  errorMonitor,
  init,
  listenerCount: Base.listenerCount,
  on,
  /** @type {(source: any, name: string | symbol, options?: { signal?: AbortSignal }) => Promise<unknown>} */
  once: (source, name, { signal } = {}) =>
    new Promise((resolve, reject) => {
      if (signal?.aborted) throw errors().aborted(signal);
      /** @type {(settle: (outcome: any) => void, outcome: unknown) => void} */
      const finish = (settle, outcome) => {
        for (const stop of stops) stop();
        settle(outcome);
      };
      const stops = [
        listen(source, name, (...values) => finish(resolve, values)),
        listen(name !== "error" && source.on ? source : undefined, "error", (error) => finish(reject, error)),
        listen(signal, "abort", () => finish(reject, signal && errors().aborted(signal))),
      ];
    }),
  /** @type {(source: any, name: string) => unknown[]} */
  getEventListeners: (source, name) => source.listeners?.(name) ?? require("../web/events.js").listenersOf(source, name),
  /** @type {(source: any) => number} */
  getMaxListeners: (source) => source.getMaxListeners?.() ?? 0,
  /** @type {(most: number, ...sources: any[]) => void} */
  setMaxListeners: (most, ...sources) => {
    if (sources.length === 0) Base.defaultMaxListeners = most;
    for (const source of sources) source.setMaxListeners?.(most);
  },
  /** @type {(signal: AbortSignal, listener: () => void) => Disposable} */
  addAbortListener: (signal, listener) => {
    if (signal.aborted) queueMicrotask(listener);
    else signal.addEventListener("abort", listener, { once: true });
    return { [Symbol.dispose]: () => signal.removeEventListener("abort", listener) };
  },
});
