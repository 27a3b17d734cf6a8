"use strict";

/** @type {any} */
const adapted = require("unenv/node/querystring").default;

module.exports = adapted;
