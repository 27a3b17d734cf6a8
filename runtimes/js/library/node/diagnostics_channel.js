// Named channels, on which code reports what it does. The library itself publishes nothing.
"use strict";

const { wrongType } = require("../internal/errors.js");

const PHASES = /** @type {const} */ (["start", "end", "asyncStart", "asyncEnd", "error"]);

/** @type {Map<string | symbol, Channel>} */
const channels = new Map();

/** Reports an exception as uncaught, so that the publisher does not see it. @param {unknown} error */
const report = (error) =>
  process.nextTick(() => {
    throw error;
  });

class Channel {
  /** @type {Function[]} */
  #subscribers = [];
  /** @type {Map<any, Function>} */
  #stores = new Map();

  /** @param {string | symbol} name */
  constructor(name) {
    this.name = name;
    channels.set(name, this);
  }

  get hasSubscribers() {
    return this.#subscribers.length > 0 || this.#stores.size > 0;
  }

  /** @param {Function} subscriber */
  subscribe(subscriber) {
    if (typeof subscriber !== "function") throw wrongType("subscription", "of type function", subscriber);
    this.#subscribers = [...this.#subscribers, subscriber];
  }

  /** @param {Function} subscriber */
  unsubscribe(subscriber) {
    const found = this.#subscribers.indexOf(subscriber);
    if (found >= 0) this.#subscribers = this.#subscribers.toSpliced(found, 1);
    return found >= 0;
  }

  /** @param {unknown} message */
  publish(message) {
    for (const subscriber of this.#subscribers) {
      try {
        subscriber(message, this.name);
      } catch (error) {
        report(error);
      }
    }
  }

  /** @param {unknown} storage @param {Function} transform */
  bindStore(storage, transform = (/** @type {unknown} */ message) => message) {
    this.#stores.set(storage, transform);
  }

  /** @param {unknown} storage */
  unbindStore(storage) {
    return this.#stores.delete(storage);
  }

  /** @param {unknown} message @param {Function} work @param {unknown} [self] @param {unknown[]} values @returns {any} */
  runStores(message, work, self, ...values) {
    let run = () => (this.publish(message), Reflect.apply(work, self, values));
    for (const [storage, transform] of this.#stores) {
      try {
        run = storage.run.bind(storage, transform(message), run);
      } catch (error) {
        report(error);
      }
    }
    return run();
  }
}

/** @param {string | symbol} name */
function channel(name) {
  if (typeof name !== "string" && typeof name !== "symbol") throw wrongType("channel", "of type string or symbol", name);
  return channels.get(name) ?? new Channel(name);
}

/** @typedef {{ result?: unknown, error?: unknown }} Trace */

class TracingChannel {
  /** @param {string | Record<(typeof PHASES)[number], Channel>} source */
  constructor(source) {
    const [start, end, asyncStart, asyncEnd, error] = PHASES.map((phase) => {
      const found = typeof source === "string" ? channel(`tracing:${source}:${phase}`) : source?.[phase];
      if (!(found instanceof Channel)) throw wrongType("nameOrChannels", "of type string or an instance of TracingChannel or Object", source);
      return found;
    });
    this.start = start;
    this.end = end;
    this.asyncStart = asyncStart;
    this.asyncEnd = asyncEnd;
    this.error = error;
  }

  get hasSubscribers() {
    return PHASES.some((phase) => this[phase].hasSubscribers);
  }

  /** @param {Record<string, Function>} handlers */
  subscribe(handlers) {
    for (const phase of PHASES) if (handlers[phase]) this[phase].subscribe(handlers[phase]);
  }

  /** @param {Record<string, Function>} handlers */
  unsubscribe(handlers) {
    return PHASES.filter((phase) => handlers[phase] && !this[phase].unsubscribe(handlers[phase])).length === 0;
  }

  /** @param {Trace} trace @param {unknown} error */
  #fail(trace, error) {
    trace.error = error;
    this.error.publish(trace);
  }

  /** @param {Trace} trace @param {() => unknown} work */
  #span(trace, work) {
    return this.start.runStores(trace, () => {
      try {
        return work();
      } catch (error) {
        this.#fail(trace, error);
        throw error;
      } finally {
        this.end.publish(trace);
      }
    });
  }

  /** @param {Function} work @param {Trace} trace @param {unknown} [self] @param {unknown[]} values */
  traceSync(work, trace = {}, self, ...values) {
    if (!this.hasSubscribers) return work.apply(self, values);
    return this.#span(trace, () => (trace.result = work.apply(self, values)));
  }

  /** @param {Function} work @param {Trace} trace @param {unknown} [self] @param {unknown[]} values */
  tracePromise(work, trace = {}, self, ...values) {
    if (!this.hasSubscribers) return work.apply(self, values);
    const settle = async (/** @type {unknown} */ promise) => {
      try {
        return (trace.result = await promise);
      } catch (error) {
        this.#fail(trace, error);
        throw error;
      } finally {
        this.asyncStart.publish(trace);
        this.asyncEnd.publish(trace);
      }
    };
    return this.#span(trace, () => settle(work.apply(self, values)));
  }

  /** @param {Function} work @param {number} position @param {Trace} trace @param {unknown} [self] @param {any[]} values */
  traceCallback(work, position = -1, trace = {}, self, ...values) {
    if (!this.hasSubscribers) return work.apply(self, values);
    const callback = values.at(position);
    if (typeof callback !== "function") throw wrongType("callback", "of type function", callback);
    /** @type {(receiver: unknown, outcome: unknown[]) => unknown} */
    const finish = (receiver, outcome) => {
      if (outcome[0]) this.#fail(trace, outcome[0]);
      else trace.result = outcome[1];
      return this.asyncStart.runStores(trace, () => {
        try {
          return callback.apply(receiver, outcome);
        } finally {
          this.asyncEnd.publish(trace);
        }
      });
    };
    /** @this {unknown} @param {unknown[]} outcome */
    function traced(...outcome) {
      return finish(this, outcome);
    }
    return this.#span(trace, () => work.apply(self, values.with(position, traced)));
  }
}

module.exports = {
  Channel,
  channel,
  hasSubscribers: (/** @type {string} */ name) => channels.get(name)?.hasSubscribers ?? false,
  /** @type {(name: string, subscriber: Function) => void} */
  subscribe: (name, subscriber) => channel(name).subscribe(subscriber),
  tracingChannel: (/** @type {string} */ source) => new TracingChannel(source),
  /** @type {(name: string, subscriber: Function) => boolean} */
  unsubscribe: (name, subscriber) => channel(name).unsubscribe(subscriber),
};
