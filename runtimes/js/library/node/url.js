"use strict";

/** @type {any} */
const adapted = require("unenv/node/url").default;

module.exports = adapted;
