// What health checks and metrics ask of V8. All of the instance's memory counts as one heap.
"use strict";

const os = require("./os.js");

function getHeapStatistics() {
  const size = process.memoryUsage.rss();
  const unused = ["total_heap_size_executable", "malloced_memory", "peak_malloced_memory", "does_zap_garbage", "number_of_detached_contexts", "total_global_handles_size", "used_global_handles_size", "external_memory"];
  const sizes = { total_heap_size: size, total_physical_size: size, total_available_size: os.freemem(), used_heap_size: size, heap_size_limit: os.totalmem() };
  return { ...sizes, number_of_native_contexts: 1, ...Object.fromEntries(unused.map((name) => [name, 0])) };
}

function getHeapSpaceStatistics() {
  const size = process.memoryUsage.rss();
  return [{ space_name: "old_space", space_size: size, space_used_size: size, space_available_size: 0, physical_space_size: size }];
}

module.exports = {
  getHeapSpaceStatistics,
  getHeapStatistics,
  startupSnapshot: { isBuildingSnapshot: () => false },
  /** @param {unknown} value */
  serialize: (value) => require("../v8/serialize.js")(value),
  /** @param {ArrayBufferView} bytes */
  deserialize: (bytes) => require("../v8/deserialize.js")(bytes),
};
