// performance.timerify, which reports how long each call of a function takes.
"use strict";

const { wrongType } = require("../internal/errors.js");
const { now } = require("../internal/globals.js");
const { INTERNAL, toDictionary } = require("../web/webidl.js");
const { detailedEntryClass } = require("./entry.js");
const { record } = require("./timeline.js");

const PerformanceNodeEntry = detailedEntryClass("PerformanceNodeEntry");

/** @param {Function} work @param {unknown} options */
module.exports = function timerify(work, options) {
  if (typeof work !== "function") throw wrongType("fn", "of type function", work);
  const { histogram } = toDictionary(options);
  if (histogram !== undefined && typeof histogram?.record !== "function") throw wrongType("options.histogram", "an instance of RecordableHistogram", histogram);

  /** @this {unknown} @param {unknown[]} values */
  function timed(...values) {
    const startTime = now();
    const finish = () => {
      const duration = now() - startTime;
      histogram?.record(Math.max(Math.ceil(duration * 1e6), 1));
      record(Object.assign(new PerformanceNodeEntry(INTERNAL, { name: work.name, entryType: "function", startTime, duration }, values), values));
    };
    const result = new.target ? Reflect.construct(work, values, work) : Reflect.apply(work, this, values);
    if (!new.target && typeof result?.finally === "function") return result.finally(finish);
    finish();
    return result;
  }
  return Object.defineProperties(timed, { length: { value: work.length }, name: { value: `timerified ${work.name}` } });
};
