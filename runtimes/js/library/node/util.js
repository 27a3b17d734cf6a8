"use strict";

const { format, formatWithOptions, inspect } = require("../internal/inspect.js");

module.exports = { format, formatWithOptions, inspect };
