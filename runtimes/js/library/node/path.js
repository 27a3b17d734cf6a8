// Node's POSIX paths, from npm.
"use strict";

const path = require("path-browserify");

/** Portable code picks between the two as it loads, so this one has only to exist. */
const win32 = { sep: "\\", delimiter: ";", isAbsolute: (/** @type {string} */ text) => /^(?:[a-z]:)?[\\/]/i.test(text) };
require("../internal/complete.js")("path.win32", win32, Object.keys(path).filter((name) => typeof path[name] === "function"), {});

module.exports = Object.assign(path, { win32, toNamespacedPath: (/** @type {string} */ text) => text });
