"use strict";

const native = require("../internal/native.js");

module.exports = { promises: native.requireFor("")("node:dns/promises") };
