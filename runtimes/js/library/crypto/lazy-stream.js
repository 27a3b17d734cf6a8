// Hashes, ciphers and signers are streams, but few are used as such, so node:stream loads only when one is.
"use strict";

const inheritLazily = require("../internal/lazy-base.js");

const MEMBERS = ["on", "once", "emit", "write", "end", "read", "pipe", "setEncoding", "removeListener", "prependListener", "destroy", "addListener", "off", "pause", "resume", "cork", "readable", "writable", "_readableState", "_writableState", Symbol.asyncIterator];

/** The options of each object that was given any, for when it becomes a stream. @type {WeakMap<object, unknown>} */
const streamOptions = new WeakMap();

/** @param {Function} derived @param {"Transform" | "Writable"} base */
function inheritStreamLazily(derived, base) {
  inheritLazily(derived, () => require("../node/stream.js")[base], MEMBERS, (instance, Base) => Base.call(instance, streamOptions.get(instance)));
}

module.exports = { inheritStreamLazily, streamOptions };
