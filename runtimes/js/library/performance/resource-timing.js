// The timings that the undici package's fetch reports for each response. The built-in fetch reports none.
"use strict";

const { fire } = require("../web/events.js");
const { INTERNAL, defineAttribute, defineInterface } = require("../web/webidl.js");
const { PerformanceEntry } = require("./entry.js");
const { count, record } = require("./timeline.js");

/** The size that the standard assumes for a response's headers. */
const HEADER_BYTES = 300;

let bufferSize = 250;

/** @typedef {{ timing: any, initiator: string, cacheMode: string, status: number, delivery: string }} Report */

/** @type {Record<string, (report: Report) => unknown>} */
const ATTRIBUTES = {
  initiatorType: ({ initiator }) => initiator,
  nextHopProtocol: ({ timing }) => timing.finalConnectionTimingInfo?.ALPNNegotiatedProtocol,
  workerStart: ({ timing }) => timing.finalServiceWorkerStartTime,
  redirectStart: ({ timing }) => timing.redirectStartTime,
  redirectEnd: ({ timing }) => timing.redirectEndTime,
  fetchStart: ({ timing }) => timing.postRedirectStartTime,
  domainLookupStart: ({ timing }) => timing.finalConnectionTimingInfo?.domainLookupStartTime,
  domainLookupEnd: ({ timing }) => timing.finalConnectionTimingInfo?.domainLookupEndTime,
  connectStart: ({ timing }) => timing.finalConnectionTimingInfo?.connectionStartTime,
  connectEnd: ({ timing }) => timing.finalConnectionTimingInfo?.connectionEndTime,
  secureConnectionStart: ({ timing }) => timing.finalConnectionTimingInfo?.secureConnectionStartTime,
  requestStart: ({ timing }) => timing.finalNetworkRequestStartTime,
  responseStart: ({ timing }) => timing.finalNetworkResponseStartTime,
  responseEnd: ({ timing }) => timing.endTime,
  transferSize: ({ timing, cacheMode }) => (cacheMode === "local" ? 0 : HEADER_BYTES + (cacheMode === "validated" ? 0 : timing.encodedBodySize)),
  encodedBodySize: ({ timing }) => timing.encodedBodySize,
  decodedBodySize: ({ timing }) => timing.decodedBodySize,
  deliveryType: ({ delivery }) => delivery,
  responseStatus: ({ status }) => status,
};

class PerformanceResourceTiming extends PerformanceEntry {
  #report;

  /** @param {symbol} [key] @param {any} [report] */
  constructor(key = undefined, name = "", report = undefined) {
    super(key, { name, entryType: "resource", startTime: report?.timing.startTime, duration: report?.timing.endTime - report?.timing.startTime });
    this.#report = report;
  }

  static {
    for (const [name, read] of Object.entries(ATTRIBUTES)) defineAttribute(this, name, (entry) => read(entry.#report));
  }

  toJSON() {
    return { ...super.toJSON(), ...Object.fromEntries(Object.entries(ATTRIBUTES).map(([name, read]) => [name, read(this.#report)])) };
  }
}

defineInterface(PerformanceResourceTiming);

/** @type {(timing: unknown, url: string, initiator: string, cacheMode: string, status: number, delivery?: string) => unknown} */
function mark(timing, url, initiator, cacheMode, status, delivery = "") {
  if (count("resource") >= bufferSize) fire(require("./performance.js").performance, "resourcetimingbufferfull");
  return record(new PerformanceResourceTiming(INTERNAL, url, { timing, initiator, cacheMode, status, delivery }), count("resource") < bufferSize);
}

module.exports = { PerformanceResourceTiming, mark, setBufferSize: (/** @type {number} */ size) => void (bufferSize = size) };
