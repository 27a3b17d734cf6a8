// The url module. The package does not normalize domains, and misreads `format`'s options, so those are done here.
"use strict";

/** @type {any} */
const adapted = require("unenv/node/url").default;

/** @param {string} domain */
const domainToASCII = (domain) => URL.parse(`http://${domain}`)?.hostname ?? "";
/** @param {string} domain */
const domainToUnicode = (domain) => adapted.domainToUnicode(domainToASCII(domain));

/** @param {any} url @param {any} [options] */
function format(url, options) {
  if (!(url instanceof URL) || !options) return adapted.format(url);
  const { auth = true, fragment = true, search = true, unicode = false } = options;
  const { href, hostname } = Object.assign(new URL(url), auth ? {} : { username: "", password: "" }, fragment ? {} : { hash: "" }, search ? {} : { search: "" });
  return unicode && hostname.includes("xn--") ? href.replace(/(?<=\/\/(?:[^/?#@]*@)?)[^/?#:@]+(?![^/?#]*@)/, adapted.domainToUnicode(hostname)) : href;
}

module.exports = { ...adapted, domainToASCII, domainToUnicode, format };
