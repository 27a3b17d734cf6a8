"use strict";

const native = require("../internal/native.js");
const { HINTS, lookup, resultOrder } = require("../dns/lookup.js");
const { resolverApi, withCallback } = require("../dns/resolver.js");

module.exports = {
  ...HINTS,
  ...resultOrder,
  ...resolverApi(withCallback),
  lookup,
  get promises() {
    return native.requireFor("")("node:dns/promises");
  },
};
