// npm's EventEmitter, with the helpers that Node has added since.
"use strict";

const EventEmitter = require("events/");

const errors = () => require("../internal/errors.js");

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
 * @param {{ signal?: AbortSignal, close?: string[] }} [options]
 */
function on(source, name, { signal, close = [] } = {}) {
  if (signal?.aborted) throw errors().aborted(signal);
  /** @type {unknown[][]} */
  const events = [];
  /** @type {{ error?: unknown } | undefined} */
  let end;
  let wake = () => {};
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
    async next() {
      while (events.length === 0 && !end) await new Promise((resolve) => (wake = () => resolve(undefined)));
      if (events.length === 0 && end && "error" in end) throw end.error;
      return { done: events.length === 0, value: events.shift() };
    },
    async return() {
      finish({});
      return { done: true, value: undefined };
    },
    [Symbol.asyncIterator]() {
      return this;
    },
  };
}

module.exports = Object.assign(EventEmitter, {
  on,
  errorMonitor: Symbol("events.errorMonitor"),
  captureRejectionSymbol: Symbol.for("nodejs.rejection"),
  /** @type {(source: any, name: string | symbol, options?: { signal?: AbortSignal }) => Promise<unknown>} */
  once: async (source, name, options) => {
    const events = on(source, name, options);
    return (await events.next().finally(() => events.return())).value;
  },
  /** @type {(source: any, name: string) => unknown[]} */
  getEventListeners: (source, name) => source.listeners?.(name) ?? require("../web/events.js").listenersOf(source, name),
  /** @type {(source: any) => number} */
  getMaxListeners: (source) => source.getMaxListeners?.() ?? 0,
  /** @type {(most: number, ...sources: any[]) => void} */
  setMaxListeners: (most, ...sources) => {
    if (sources.length === 0) EventEmitter.defaultMaxListeners = most;
    for (const source of sources) source.setMaxListeners?.(most);
  },
  /** @type {(signal: AbortSignal, listener: () => void) => Disposable} */
  addAbortListener: (signal, listener) => {
    if (signal.aborted) queueMicrotask(listener);
    return { [Symbol.dispose]: listen(signal, "abort", listener) };
  },
});
