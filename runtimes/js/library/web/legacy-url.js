// The Url class of `url.parse`, with the methods of unenv's.
"use strict";

/** @type {any} */
const { prototype } = require("unenv/node/url").Url;

/** The package's own constructor has these in another order than Node's. */
const BLANK = { protocol: null, slashes: null, auth: null, host: null, port: null, hostname: null, hash: null, search: null, query: null, pathname: null, path: null, href: null };

/** @type {any} */
const { Url: Legacy } = {
  /** @this {object} */
  Url: function () {
    Object.assign(this, BLANK);
  },
};
Legacy.prototype = Object.defineProperty(prototype, "constructor", { value: Legacy });

/** The package's own method logs a warning that Node does not. @param {unknown} relative */
prototype.resolve = function resolve(relative) {
  return this.resolveObject(relative instanceof Legacy ? relative : new Legacy().parse(relative, false, true)).format();
};

module.exports = { Url: Legacy };
