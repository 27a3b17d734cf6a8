// Recognising IP addresses, and their canonical form.
"use strict";

const OCTET = "(?:25[0-5]|2[0-4]\\d|1\\d\\d|[1-9]?\\d)";
const IPV4 = new RegExp(`^${OCTET}(?:\\.${OCTET}){3}$`);

/** @param {string} text */
const isIPv4 = (text) => IPV4.test(text);
/** @param {string} text */
const isIPv6 = (text) => /^[\da-f.]*:[\da-f:.]+(?:%[\w.:-]+)?$/i.test(text) && URL.canParse(`http://[${String(text).split("%")[0]}]`);
/** @param {string} text */
const isIP = (text) => (isIPv4(text) ? 4 : isIPv6(text) ? 6 : 0);

/** An address in its shortest form, with no zone. @param {string} address */
const canonical = (address) => (isIPv4(address) ? address : new URL(`http://[${address.split("%")[0]}]`).hostname.slice(1, -1));

module.exports = { canonical, isIP, isIPv4, isIPv6 };
