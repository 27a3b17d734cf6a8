// Writing a Set-Cookie header from Express's options.
"use strict";

/**
 * @typedef {{ maxAge?: number, expires?: Date, domain?: string, path?: string, httpOnly?: boolean,
 *   secure?: boolean, partitioned?: boolean, signed?: boolean, priority?: string,
 *   sameSite?: boolean | string, encode?: (value: string) => string }} Options
 */

/** @param {string} word */
const capitalized = (word) => word[0].toUpperCase() + word.slice(1).toLowerCase();

/**
 * @param {string} name
 * @param {unknown} value
 * @param {Options} options
 */
module.exports = function serializeCookie(name, value, options) {
  const { domain, priority, sameSite, encode = encodeURIComponent } = options;
  const [path, maxAge] = [options.path ?? "/", options.maxAge == null ? undefined : Number(options.maxAge)];
  if (options.signed) throw require("../internal/errors.js").unsupported("A signed cookie", "sign the value yourself, as with the cookie-signature package");
  if (Number.isNaN(maxAge) || Number.isNaN(options.expires?.getTime())) throw new TypeError(`The cookie ${name} has an invalid maxAge or expires`);
  if (!/^[!#-:<>-~]+$/.test(name) || /[;\s]/.test(`${domain ?? ""}${path}`)) throw new TypeError(`The cookie ${name} has an invalid name, domain or path`);
  const expires = maxAge == null ? options.expires : new Date(Date.now() + maxAge);
  const site = sameSite === true ? "strict" : sameSite;
  return [
    `${name}=${encode(typeof value === "object" ? `j:${JSON.stringify(value)}` : String(value))}`,
    maxAge != null && `Max-Age=${Math.floor(maxAge / 1000)}`,
    domain && `Domain=${domain}`,
    path && `Path=${path}`,
    expires && `Expires=${expires.toUTCString()}`,
    options.httpOnly && "HttpOnly",
    options.secure && "Secure",
    options.partitioned && "Partitioned",
    priority && `Priority=${capitalized(priority)}`,
    site && `SameSite=${capitalized(site)}`,
  ]
    .filter(Boolean)
    .join("; ");
};
