// Plain channels are implemented. Tracing channels only call the function that they are given.
"use strict";

/** @type {any} */
const channels = require("unenv/node/diagnostics_channel").default;

/** @type {(work: Function, context?: unknown, self?: unknown, ...values: unknown[]) => unknown} */
const run = (work, _context, self, ...values) => work.apply(self, values);

/** @param {string} name */
const tracingChannel = (name) =>
  Object.assign(channels.tracingChannel(name), {
    hasSubscribers: false,
    traceSync: run,
    tracePromise: run,
    /** @type {(work: Function, position?: number, ...rest: unknown[]) => unknown} */
    traceCallback: (work, _position, ...rest) => run(work, ...rest),
  });

module.exports = { ...channels, tracingChannel };
