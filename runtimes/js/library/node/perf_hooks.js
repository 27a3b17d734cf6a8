// The perf_hooks module. Most packages want only `performance`, so the rest loads on first use.
"use strict";

const GC_CONSTANTS = { MAJOR: 4, MINOR: 1, INCREMENTAL: 8, WEAKCB: 16, FLAGS_NO: 0, FLAGS_CONSTRUCT_RETAINED: 2, FLAGS_FORCED: 4, FLAGS_SYNCHRONOUS_PHANTOM_PROCESSING: 8, FLAGS_ALL_AVAILABLE_GARBAGE: 16, FLAGS_ALL_EXTERNAL_MEMORY: 32, FLAGS_SCHEDULE_IDLE: 64 };

module.exports = {
  ...require("../performance/performance.js"),
  constants: Object.fromEntries(Object.entries(GC_CONSTANTS).map(([name, value]) => [`NODE_PERFORMANCE_GC_${name}`, value])),
  createHistogram: (/** @type {unknown} */ options) => require("../performance/histogram.js").createHistogram(options),
  monitorEventLoopDelay: (/** @type {unknown} */ options) => require("../performance/event-loop.js").monitorEventLoopDelay(options),
};

require("../internal/lazy-members.js")(module.exports, {
  PerformanceEntry: () => require("../performance/entry.js").PerformanceEntry,
  PerformanceMark: () => require("../performance/user-timing.js").PerformanceMark,
  PerformanceMeasure: () => require("../performance/user-timing.js").PerformanceMeasure,
  PerformanceObserver: () => require("../performance/timeline.js").PerformanceObserver,
  PerformanceObserverEntryList: () => require("../performance/timeline.js").PerformanceObserverEntryList,
  PerformanceResourceTiming: () => require("../performance/resource-timing.js").PerformanceResourceTiming,
});
