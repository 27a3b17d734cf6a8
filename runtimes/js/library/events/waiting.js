// Waiting for the events of an emitter or an EventTarget, with a promise or an iterator.
"use strict";

const errors = () => require("../internal/errors.js");

const AsyncIteratorPrototype = Object.getPrototypeOf(Object.getPrototypeOf(async function* () {}).prototype);

/** @typedef {{ signal?: AbortSignal, close?: string[], highWaterMark?: number, highWatermark?: number, lowWaterMark?: number, lowWatermark?: number }} Options */

/** An array's `shift` moves all its items, so a long backlog would take quadratic time. @template Item */
class Queue {
  /** @type {Item[]} */
  #arrivals = [];
  /** The oldest is last. @type {Item[]} */
  #departures = [];

  get length() {
    return this.#arrivals.length + this.#departures.length;
  }

  /** @param {Item} item */
  push(item) {
    this.#arrivals.push(item);
  }

  shift() {
    if (this.#departures.length === 0) while (this.#arrivals.length > 0) this.#departures.push(/** @type {Item} */ (this.#arrivals.pop()));
    return this.#departures.pop();
  }
}

/** Returns the options' signal, which has not aborted. @param {Options} options */
function signalOf(options) {
  if (typeof options !== "object" || options === null || Array.isArray(options)) errors().checkType("options", options, "object");
  const { signal } = options;
  if (signal !== undefined) errors().checkSignal("options.signal", signal);
  if (signal?.aborted) throw errors().aborted(signal);
  return signal;
}

/**
 * Returns a function that removes the listener.
 * @param {any} source
 * @param {string | symbol} name
 * @param {(...values: any[]) => void} listener
 */
function listen(source, name, listener, isOnce = false) {
  if (typeof source?.on === "function") source[isOnce ? "once" : "on"](name, listener);
  else if (typeof source?.addEventListener === "function") source.addEventListener(name, listener, { once: isOnce });
  else throw errors().wrongType("emitter", "an instance of EventEmitter", source);
  return () => (typeof source.removeListener === "function" ? source.removeListener(name, listener) : source.removeEventListener(name, listener));
}

/**
 * Listens for an emitter's `error` and a signal's `abort`, and returns the functions that stop that.
 * @param {any} source
 * @param {string | symbol} name
 * @param {AbortSignal | undefined} signal
 * @param {(error: unknown) => void} fail
 */
function listenForFailure(source, name, signal, fail) {
  const stops = name !== "error" && typeof source.on === "function" ? [listen(source, "error", fail)] : [];
  if (signal) stops.push(addAbortListener(signal, () => fail(errors().aborted(signal)))[Symbol.dispose]);
  return stops;
}

/** @param {AbortSignal} signal @param {(event?: unknown) => void} listener */
function addAbortListener(signal, listener) {
  errors().checkSignal("signal", signal);
  if (typeof listener !== "function") errors().checkType("listener", listener, "function");
  if (signal.aborted) queueMicrotask(() => listener());
  else signal.addEventListener("abort", listener, { once: true, [require("../web/events.js").RESISTS_STOP]: true });
  return { [Symbol.dispose]: () => signal.removeEventListener("abort", listener) };
}

/** @param {any} source @param {string | symbol} name @param {Options} options */
const once = (source, name, options = {}) =>
  new Promise((resolve, reject) => {
    const signal = signalOf(options);
    /** @type {(() => void)[]} */
    let stops = [];
    let hasSettled = false;
    /** @type {(settle: (outcome: any) => void, outcome: unknown) => void} */
    const finish = (settle, outcome) => {
      hasSettled = true;
      for (const stop of stops) stop();
      settle(outcome);
    };
    stops = [listen(source, name, (...values) => finish(resolve, values), true), ...listenForFailure(source, name, signal, (error) => finish(reject, error))];
    // An emitter that is already in the awaited state may call a listener as it is added.
    if (hasSettled) for (const stop of stops) stop();
  });

/** @param {any} source @param {string | symbol} name @param {Options} options */
function on(source, name, options = {}) {
  const signal = signalOf(options);
  const high = errors().integer("options.highWaterMark", options.highWaterMark ?? options.highWatermark ?? Number.MAX_SAFE_INTEGER, 1, Number.MAX_SAFE_INTEGER);
  const low = errors().integer("options.lowWaterMark", options.lowWaterMark ?? options.lowWatermark ?? 1, 1, Number.MAX_SAFE_INTEGER);
  /** @type {Queue<unknown[]>} */
  const events = new Queue();
  /** @type {{ error?: unknown } | undefined} */
  let end;
  let isPaused = false;
  /** The calls of `next` that are waiting, oldest first. @type {Queue<(result: unknown) => void>} */
  const waiting = new Queue();
  /** @type {(() => void)[]} */
  let stops = [];
  const take = () => {
    const [done, value, outcome] = [events.length === 0, events.shift(), end];
    if (isPaused && events.length < low) {
      isPaused = false;
      source.resume();
    }
    if (done) end = {};
    return done && outcome && "error" in outcome ? Promise.reject(outcome.error) : { value, done };
  };
  const wake = () => {
    while (waiting.length > 0 && (events.length > 0 || end)) waiting.shift()?.(take());
    if (isPaused || events.length <= high) return;
    isPaused = true;
    source.pause();
  };
  /** @param {{ error?: unknown }} how */
  const finish = (how) => {
    end ??= how;
    for (const stop of stops) stop();
    wake();
  };
  stops = [
    listen(source, name, (...values) => (events.push(values), wake())),
    ...listenForFailure(source, name, signal, (error) => finish({ error })),
    ...(options.close ?? []).map((event) => listen(source, event, () => finish({}))),
  ];
  if (end) finish(end);
  return {
    __proto__: AsyncIteratorPrototype,
    next: () => new Promise((resolve) => (waiting.push(resolve), wake())),
    async return() {
      finish({});
      return { value: undefined, done: true };
    },
    /** @param {unknown} error */
    throw(error) {
      if (!(error instanceof Error)) throw errors().wrongType("EventEmitter.AsyncIterator", "an instance of Error", error);
      finish({ error });
    },
  };
}

module.exports = { addAbortListener, on, once };
