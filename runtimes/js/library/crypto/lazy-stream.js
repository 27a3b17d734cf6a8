// Hashes, ciphers and signers are streams, but few are used as such, so node:stream loads only when one is.
"use strict";

const inheritLazily = require("../internal/lazy-base.js");

/** What code may ask of a stream before anything else. */
const MEMBERS = [
  "on", "once", "off", "emit", "addListener", "prependListener", "removeListener", "removeAllListeners", "listenerCount", "setMaxListeners",
  "write", "end", "cork", "setDefaultEncoding", "writable", "writableHighWaterMark", "writableLength", "_writableState", "destroy",
  "read", "pipe", "push", "pause", "resume", "setEncoding", "toArray", "readable", "readableHighWaterMark", "readableLength", "_readableState", Symbol.asyncIterator,
];

/** The options of each object that was given any, for when it becomes a stream. @type {WeakMap<object, unknown>} */
const streamOptions = new WeakMap();

/** @param {Function} derived @param {"Transform" | "Writable"} base */
function inheritStreamLazily(derived, base) {
  inheritLazily(derived, () => require("../node/stream.js")[base], MEMBERS, (instance, Base) => Base.call(instance, streamOptions.get(instance)));
}

module.exports = { inheritStreamLazily, streamOptions };
