"use strict";

const { format, formatWithOptions, inspect } = require("node-inspect-extracted");

module.exports = { format, formatWithOptions, inspect };
