// Node's Windows paths, from npm.
"use strict";

/** @type {Record<string, any>} */
module.exports = require("path-unified/win32");
