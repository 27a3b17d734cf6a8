// The url module. The package's conversions of domains know only Punycode, so the URL parser does the rest.
"use strict";

/** @type {any} */
const adapted = require("unenv/node/url").default;

/** @param {string} domain */
const domainToASCII = (domain) => URL.parse(`http://${domain}`)?.hostname ?? "";
/** @param {string} domain */
const domainToUnicode = (domain) => adapted.domainToUnicode(domainToASCII(domain));

/** @param {any} url @param {any} [options] */
function format(url, options) {
  const text = adapted.format(url, options);
  if (!(url instanceof URL) || !options?.unicode || !url.hostname) return text;
  return text.replace(/(\/\/(?:[^/?#@]*@)?)[^/?#:]*/, (/** @type {string} */ whole, /** @type {string} */ before) => (url.hostname[0] === "[" ? whole : before + domainToUnicode(url.hostname)));
}

module.exports = { ...adapted, domainToASCII, domainToUnicode, format };
