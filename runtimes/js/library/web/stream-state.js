// Lets `finished`, `isDisturbed`, `isErrored` and `isReadable` of node:stream see the state of a web stream. They look
// for these symbols, which npm's web streams lack.
"use strict";

/**
 * Returns a promise that settles as the stream closes or fails. The package has no hook for that which leaves the stream
 * unlocked, so this watches its private field.
 * @param {any} stream
 */
function closingOf(stream) {
  const { promise, resolve, reject } = Promise.withResolvers();
  /** @type {string} */
  let state;
  /** @param {string} next */
  const set = (next) => {
    state = next;
    if (next === "closed") resolve(undefined);
    // The error is stored just after the state.
    if (next === "errored") queueMicrotask(() => reject(stream._storedError));
  };
  set(stream._state);
  Object.defineProperty(stream, "_state", { get: () => state, set });
  promise.catch(() => {});
  return { promise };
}

/** @type {WeakMap<object, { promise: Promise<unknown> }>} */
const closings = new WeakMap();

/** @type {Record<string, (stream: any) => unknown>} */
const GETTERS = {
  "nodejs.stream.disturbed": (stream) => stream._disturbed,
  "nodejs.stream.errored": (stream) => stream._state === "errored",
  "nodejs.stream.readable": (stream) => stream._state === "readable",
  "nodejs.stream.writable": (stream) => stream._state === "writable",
  "nodejs.webstream.isClosedPromise": (stream) => closings.get(stream) ?? closings.set(stream, closingOf(stream)).get(stream),
};

/** @param {Function} Stream */
module.exports = function exposeState(Stream) {
  for (const [name, read] of Object.entries(GETTERS)) {
    Object.defineProperty(Stream.prototype, Symbol.for(name), {
      configurable: true,
      get() {
        return read(this);
      },
    });
  }
};
