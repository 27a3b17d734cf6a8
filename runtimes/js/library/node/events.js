// Node's EventEmitter. Packages read `_events`, so it has Node's form: a name's one listener, or an array of several.
"use strict";

const errors = () => require("../internal/errors.js");
const inspect = (/** @type {unknown} */ value, /** @type {object} */ options = {}) => require("../internal/inspect.js").inspect(value, options);

const errorMonitor = Symbol("events.errorMonitor");
const captureRejectionSymbol = Symbol.for("nodejs.rejection");
const CAPTURES = Symbol("kCapture");
/** An EventTarget's limit on listeners. */
const TARGET_LIMIT = Symbol("events.maxEventTargetListeners");
let defaultMaxListeners = 10;

/** @typedef {string | symbol} Name */
/** @typedef {Function & { listener?: Function }} Listener */

// Not a class, since old code calls it on its own instances.
/** @this {any} @param {{ captureRejections?: boolean }} [options] */
function EventEmitter(options) {
  module.exports.init.call(this, options);
}

/** @this {any} @param {{ captureRejections?: boolean }} [options] */
function init(options) {
  if (this._events === undefined || this._events === Object.getPrototypeOf(this)._events) clear(this);
  this._maxListeners ||= undefined;
  if (options?.captureRejections) errors().checkType("options.captureRejections", options.captureRejections, "boolean");
  this[CAPTURES] = options?.captureRejections || prototype[CAPTURES];
}

/** @param {any} emitter */
function clear(emitter) {
  emitter._events = Object.create(null);
  emitter._eventsCount = 0;
}

/** @type {(name: string, limit: any) => number} */
function checkedLimit(name, limit) {
  if (typeof limit === "number" && limit >= 0) return limit;
  errors().checkType(name, limit, "number");
  throw errors().notInRange(name, ">= 0", limit);
}

/** @param {any} emitter */
const limitOf = (emitter) => emitter._maxListeners ?? defaultMaxListeners;

/** @param {Listener} listener */
const unwrapped = (listener) => listener.listener ?? listener;

/** @type {(emitter: any, name: Name) => Listener[]} */
function listenersOf(emitter, name) {
  const found = emitter._events?.[name];
  return found === undefined ? [] : typeof found === "function" ? [found] : found.slice();
}

/** @param {any} emitter @param {Name} name @param {Listener} listener @param {boolean} isFirst */
function add(emitter, name, listener, isFirst) {
  if (typeof listener !== "function") errors().checkType("listener", listener, "function");
  if (emitter._events === undefined) clear(emitter);
  else if (emitter._events.newListener !== undefined) emitter.emit("newListener", name, unwrapped(listener));
  const events = emitter._events;
  let found = events[name];
  if (found === undefined) {
    events[name] = listener;
    emitter._eventsCount++;
    return emitter;
  }
  if (typeof found === "function") found = events[name] = [found];
  if (isFirst) found.unshift(listener);
  else found.push(listener);
  const limit = limitOf(emitter);
  if (limit > 0 && found.length > limit && !found.warned) {
    found.warned = true;
    const message = `Possible EventEmitter memory leak detected. ${found.length} ${String(name)} listeners added to ${inspect(emitter, { depth: -1 })}. MaxListeners is ${limit}. Use emitter.setMaxListeners() to increase limit`;
    process.emitWarning(Object.assign(new Error(message), { name: "MaxListenersExceededWarning", emitter, type: name, count: found.length }));
  }
  return emitter;
}

/** @param {any} emitter @param {Name} name @param {Function} listener */
function forOneEvent(emitter, name, listener) {
  if (typeof listener !== "function") errors().checkType("listener", listener, "function");
  let hasFired = false;
  const wrapper = function onceWrapper(/** @type {unknown[]} */ ...values) {
    if (hasFired) return undefined;
    hasFired = true;
    emitter.removeListener(name, onceWrapper);
    return listener.apply(emitter, values);
  };
  wrapper.listener = listener;
  return wrapper;
}

/** Sends a listener's rejection to the emitter's own handler, or to its `error` event. @param {any} emitter @param {unknown} error @param {unknown[]} event */
function deliverRejection(emitter, error, event) {
  if (typeof emitter[captureRejectionSymbol] === "function") return emitter[captureRejectionSymbol](error, ...event);
  // A rejection in a listener of `error` would otherwise come back here for ever.
  const captures = emitter[CAPTURES];
  emitter[CAPTURES] = false;
  try {
    emitter.emit("error", error);
  } finally {
    emitter[CAPTURES] = captures;
  }
}

/** @param {any} emitter @param {any} result @param {unknown[]} event */
function capture(emitter, result, event) {
  try {
    const { then } = result;
    if (typeof then === "function") then.call(result, undefined, (/** @type {unknown} */ error) => process.nextTick(deliverRejection, emitter, error, event));
  } catch (error) {
    emitter.emit("error", error);
  }
}

/** @param {unknown} context */
function unhandled(context) {
  if (context instanceof Error) return context;
  let text;
  try {
    text = inspect(context);
  } catch {
    text = context;
  }
  return Object.assign(errors().labelled(Error, "ERR_UNHANDLED_ERROR", `Unhandled error. (${text})`), { context });
}

/** @type {any} */
const { prototype } = EventEmitter;
Object.defineProperty(prototype, CAPTURES, { value: false, writable: true });
Object.assign(prototype, { _events: undefined, _eventsCount: 0, _maxListeners: undefined });

/** @type {Record<string, (this: any, ...values: any[]) => unknown>} */
const methods = {
  setMaxListeners(limit) {
    this._maxListeners = checkedLimit("setMaxListeners", limit);
    return this;
  },

  getMaxListeners() {
    return limitOf(this);
  },

  emit(name, ...values) {
    if (name === "error" && this._events?.[errorMonitor] !== undefined) this.emit(errorMonitor, ...values);
    const found = this._events?.[name];
    if (found === undefined) {
      if (name === "error") throw unhandled(values[0]);
      return false;
    }
    if (typeof found === "function" && !this[CAPTURES]) {
      found.apply(this, values);
      return true;
    }
    const listeners = typeof found === "function" ? [found] : found.slice();
    for (let index = 0; index < listeners.length; index++) {
      const result = listeners[index].apply(this, values);
      if (result !== undefined && result !== null && this[CAPTURES]) capture(this, result, [name, ...values]);
    }
    return true;
  },

  addListener(name, listener) {
    return add(this, name, listener, false);
  },

  prependListener(name, listener) {
    return add(this, name, listener, true);
  },

  once(name, listener) {
    this.on(name, forOneEvent(this, name, listener));
    return this;
  },

  prependOnceListener(name, listener) {
    this.prependListener(name, forOneEvent(this, name, listener));
    return this;
  },

  removeListener(name, listener) {
    if (typeof listener !== "function") errors().checkType("listener", listener, "function");
    const events = this._events;
    const found = events?.[name];
    if (found === undefined) return this;
    if (typeof found === "function") {
      if (found !== listener && found.listener !== listener) return this;
      this._eventsCount--;
      delete events[name];
      listener = unwrapped(found);
    } else {
      let index = found.length - 1;
      while (index >= 0 && found[index] !== listener && found[index].listener !== listener) index--;
      if (index < 0) return this;
      found.splice(index, 1);
      if (found.length === 1) events[name] = found[0];
    }
    if (events.removeListener !== undefined) this.emit("removeListener", name, listener);
    return this;
  },

  removeAllListeners(name) {
    const events = this._events;
    if (events === undefined) return this;
    if (arguments.length === 0) {
      // The listeners of `removeListener` go last, so that they hear of all the others.
      if (events.removeListener !== undefined) for (const each of [...Reflect.ownKeys(events).filter((key) => key !== "removeListener"), "removeListener"]) this.removeAllListeners(each);
      clear(this);
    } else if (events.removeListener !== undefined) {
      for (const listener of listenersOf(this, name).toReversed()) this.removeListener(name, listener);
    } else if (events[name] !== undefined) {
      this._eventsCount--;
      delete events[name];
    }
    return this;
  },

  listeners(name) {
    return listenersOf(this, name).map(unwrapped);
  },

  rawListeners(name) {
    return listenersOf(this, name);
  },

  listenerCount(name, wanted) {
    if (wanted !== undefined && wanted !== null) return listenersOf(this, name).filter((listener) => listener === wanted || listener.listener === wanted).length;
    const found = this._events?.[name];
    return typeof found === "function" ? 1 : (found?.length ?? 0);
  },

  eventNames() {
    return this._eventsCount > 0 ? Reflect.ownKeys(this._events) : [];
  },
};
Object.assign(prototype, methods, { on: methods.addListener, off: methods.removeListener });

/** @type {(name: string, source: unknown) => any} */
function checkedTarget(name, source) {
  if (source instanceof EventTarget) return source;
  throw errors().wrongType(name, "an instance of EventEmitter or EventTarget", source);
}

/** @type {() => any} */
const waiting = () => require("../events/waiting.js");

module.exports = Object.assign(/** @type {any} */ (EventEmitter), {
  EventEmitter,
  captureRejectionSymbol,
  errorMonitor,
  init,
  usingDomains: false,
  /** @type {(signal: unknown, listener: unknown) => Disposable} */
  addAbortListener: (signal, listener) => waiting().addAbortListener(signal, listener),
  /** @type {(source: unknown, name: Name, options?: object) => unknown} */
  on: (source, name, options) => waiting().on(source, name, options),
  /** @type {(source: unknown, name: Name, options?: object) => unknown} */
  once: (source, name, options) => waiting().once(source, name, options),
  /** @type {(emitter: any, name: Name) => unknown} */
  listenerCount: (emitter, name) => (typeof emitter.listenerCount === "function" ? emitter.listenerCount(name) : methods.listenerCount.call(emitter, name)),
  /** @type {(source: any, name: string) => unknown[]} */
  getEventListeners: (source, name) => (typeof source?.listeners === "function" ? source.listeners(name) : require("../web/events.js").listenersOf(checkedTarget("emitter", source), name)),
  /** @type {(source: any) => number} */
  getMaxListeners: (source) => (typeof source?.getMaxListeners === "function" ? limitOf(source) : (checkedTarget("emitter", source)[TARGET_LIMIT] ?? (source instanceof AbortSignal ? 0 : defaultMaxListeners))),
  /** @param {any[]} sources */
  setMaxListeners(limit = defaultMaxListeners, ...sources) {
    checkedLimit("setMaxListeners", limit);
    if (sources.length === 0) defaultMaxListeners = limit;
    for (const source of sources) {
      if (typeof source?.setMaxListeners === "function") source.setMaxListeners(limit);
      else Object.defineProperty(checkedTarget("eventTargets", source), TARGET_LIMIT, { value: limit, configurable: true });
    }
  },
});

Object.defineProperties(EventEmitter, {
  captureRejections: {
    enumerable: true,
    get: () => prototype[CAPTURES],
    set(captures) {
      errors().checkType("EventEmitter.captureRejections", captures, "boolean");
      prototype[CAPTURES] = captures;
    },
  },
  defaultMaxListeners: {
    enumerable: true,
    get: () => defaultMaxListeners,
    set(limit) {
      defaultMaxListeners = checkedLimit("defaultMaxListeners", limit);
    },
  },
  EventEmitterAsyncResource: { enumerable: true, configurable: true, get: () => require("../events/async-resource.js") },
});
