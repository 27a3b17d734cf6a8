"use strict";

module.exports = { ...require("../../web/streams.js"), ...require("../../web/transform-streams.js") };
