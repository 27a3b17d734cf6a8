const { AsyncLocalStorage } = require("node:async_hooks");
const diagnostics = require("node:diagnostics_channel");
const hooks = require("node:perf_hooks");
const { setTimeout: sleep } = require("node:timers/promises");

const { all, probes } = require("./_cases.cjs");

const observed = (options, work) => new Promise((resolve) => (new PerformanceObserver((list, observer) => (observer.disconnect(), resolve(list.getEntries()))).observe(options), work()));
const histogramOf = (values, options) => values.reduce((histogram, value) => (histogram.record(value), histogram), hooks.createHistogram(options));

function block(milliseconds) {
  for (const end = performance.now() + milliseconds; performance.now() < end; );
}

async function traced(name, work) {
  const [channel, storage, seen] = [diagnostics.tracingChannel(name), new AsyncLocalStorage(), []];
  channel.start.bindStore(storage, ({ id }) => id);
  channel.subscribe(Object.fromEntries(["start", "end", "asyncStart", "asyncEnd", "error"].map((phase) => [phase, (trace) => seen.push([phase, { ...trace }, storage.getStore()])])));
  return [await all([channel], work), seen];
}

module.exports = probes([
  () => [Math.abs(performance.timeOrigin + performance.now() - Date.now()) < 500, hooks.performance === performance, performance instanceof EventTarget, String(performance), hooks.constants.NODE_PERFORMANCE_GC_MAJOR],
  async () => {
    const marks = [performance.mark("b", { startTime: 5, detail: { c: 1 } }), performance.mark("a", { startTime: 2 })];
    const measures = await all([["a", "b"], [{ start: "a", duration: 1, detail: 1 }], [{ end: 9, duration: 2 }], [undefined, "b"], ["none"], [{ start: 1, end: 2, duration: 1 }], [{ start: -1 }]], (values) => performance.measure("m", ...values));
    const names = performance.getEntriesByType("mark").map(({ name }) => name);
    performance.clearMarks();
    performance.clearMeasures("m");
    return [marks, measures, names, performance.getEntriesByName("m")];
  },
  () => observed({ entryTypes: ["gc", "mark"] }, () => [2, 1].map((startTime) => performance.mark("seen", { startTime }))),
  () => observed({ type: "mark", buffered: true }, () => {}).finally(() => performance.clearMarks()),
  () => all([{}, { entryTypes: "mark" }, { type: "mark", entryTypes: [] }], (options) => new PerformanceObserver(() => {}).observe(options)),
  async () => {
    const histogram = hooks.createHistogram();
    const timed = performance.timerify(async function wait(time) { await sleep(time); }, { histogram });
    const [{ name, entryType, detail, duration }] = await observed({ type: "function" }, () => timed(5));
    return [timed.name, name, entryType, detail, duration > 3, histogram.count];
  },
  () => all([[], [1], [1, 2, 3, 4, 100], [5000, 123456, 98765432]], (values) => ((histogram) => [histogram.toJSON(), histogram.percentile(50), histogram.minBigInt])(histogramOf(values))),
  () => all([[[0]], [[1.5]], [[], { figures: 6 }], [[7, 1234], { figures: 1 }], [[9999], { lowest: 1000 }]], (values) => histogramOf(...values).toJSON()),
  async () => {
    const [delay, before] = [hooks.monitorEventLoopDelay({ resolution: 5 }), performance.eventLoopUtilization()];
    const switches = [delay.enable(), delay.enable()];
    await sleep(30);
    block(50);
    await sleep(30);
    const { idle, active, utilization } = performance.eventLoopUtilization(before);
    return [switches, delay.disable(), delay.count > 0, delay.max > 45e6, idle > 0, active > 45, utilization > 0 && utilization < 1];
  },
  () => traced("sync", (channel) => channel.traceSync((a) => a + 1, { id: 1 }, undefined, 2)),
  () => traced("promise", (channel) => channel.tracePromise(() => Promise.reject("no"), { id: 2 })),
  () => traced("callback", (channel) => new Promise((resolve) => channel.traceCallback((done) => setImmediate(done, null, 4), 0, { id: 3 }, undefined, resolve))),
  () => all([1, { start: 1 }], (source) => diagnostics.tracingChannel(source)),
]);
