// How busy the event loop is. An instance that is frozen between requests counts as idle, and not as blocked.
"use strict";

const { integer } = require("../internal/errors.js");
const { now } = require("../internal/globals.js");
const { INTERNAL, toDictionary } = require("../web/webidl.js");
const { PerformanceEntry } = require("./entry.js");
const { Histogram, count } = require("./histogram.js");

const { idleTime } = require("../internal/native.js").group("timers");

/** Idle time is measured only from its first reading. */
const [loopStart, idleAtStart] = [now(), idleTime()];

/** @typedef {{ idle: number, active: number, utilization: number }} Utilization */

/**
 * Returns the totals, what they have gained since `later`, or what `later` had gained since `earlier`.
 * @param {Utilization} [later]
 * @param {Utilization} [earlier]
 * @returns {Utilization}
 */
function utilization(later, earlier) {
  const waited = idleTime() - idleAtStart;
  const total = { idle: waited, active: Math.max(now() - loopStart - waited, 0) };
  const [to, from] = earlier && later ? [later, earlier] : [total, later ?? { idle: 0, active: 0 }];
  const [idle, active] = [to.idle - from.idle, to.active - from.active];
  return { idle, active, utilization: active / (idle + active) || 0 };
}

/** The engine starts at time 0, and has none of Node's other stages. */
class PerformanceNodeTiming extends PerformanceEntry {
  nodeStart = 0;
  v8Start = 0;
  bootstrapComplete = 0;
  environment = 0;
  loopStart = loopStart;
  loopExit = -1;

  get duration() {
    return now();
  }

  get idleTime() {
    return idleTime() - idleAtStart;
  }

  toJSON() {
    return { ...super.toJSON(), ...this, duration: this.duration, idleTime: this.idleTime };
  }
}

/** Records the nanoseconds between the ticks of a timer, which grow when the loop is blocked. */
class ELDHistogram extends Histogram {
  #resolution;
  /** @type {{ close(): void } | undefined} */
  #timer;

  /** @param {number} resolution */
  constructor(resolution) {
    super(INTERNAL);
    this.#resolution = resolution;
  }

  enable() {
    if (this.#timer) return false;
    let [time, idle] = [now(), idleTime()];
    const tick = () => {
      const [timeBefore, idleBefore] = [time, idle];
      [time, idle] = [now(), idleTime()];
      // Only a frozen instance waits longer than the timer asks.
      const frozen = Math.max(idle - idleBefore - this.#resolution, 0);
      count(this, Math.round((time - timeBefore - frozen) * 1e6));
    };
    this.#timer = require("../node/timers.js").setInterval(tick, this.#resolution).unref();
    return true;
  }

  disable() {
    const wasEnabled = this.#timer !== undefined;
    this.#timer?.close();
    this.#timer = undefined;
    return wasEnabled;
  }

  [Symbol.dispose]() {
    this.disable();
  }
}

/** @param {unknown} [options] */
function monitorEventLoopDelay(options = undefined) {
  const { resolution = 10 } = toDictionary(options);
  return new ELDHistogram(integer("options.resolution", resolution, 1, Number.MAX_SAFE_INTEGER));
}

const nodeTiming = new PerformanceNodeTiming(INTERNAL, { name: "node", entryType: "node", startTime: 0, duration: 0 });

module.exports = { monitorEventLoopDelay, nodeTiming, utilization };
