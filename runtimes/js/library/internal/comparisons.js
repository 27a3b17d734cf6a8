// Node's deep equality, from npm's assert.
"use strict";

module.exports = require("assert/build/internal/util/comparisons.js");
