"use strict";

const { lookUp, resultOrder } = require("../../dns/lookup.js");
const { resolverApi } = require("../../dns/resolver.js");

module.exports = { ...resultOrder, ...resolverApi((ask) => ask), lookup: lookUp };
