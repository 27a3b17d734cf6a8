// Hashes, ciphers and signers are streams, but few are used as such, so node:stream loads only when one is.
"use strict";

const inheritLazily = require("../internal/lazy-base.js");

const MEMBERS = ["on", "once", "emit", "write", "end", "read", "pipe", "setEncoding", "removeListener", "prependListener", "destroy", "addListener", "off", "pause", "resume", "cork", "readable", "writable", "_readableState", "_writableState", Symbol.asyncIterator];

/** @param {Function} derived @param {"Transform" | "Writable"} base */
module.exports = function inheritStreamLazily(derived, base) {
  inheritLazily(derived, () => require("../node/stream.js")[base], MEMBERS, (instance, Base) => Base.call(instance));
};
