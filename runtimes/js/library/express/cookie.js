// Writing a Set-Cookie header from Express's options.
"use strict";

/**
 * @typedef {{ maxAge?: number, expires?: Date, domain?: string, path?: string, httpOnly?: boolean,
 *   secure?: boolean, partitioned?: boolean, sameSite?: boolean | string, encode?: (value: string) => string }} Options
 */

/**
 * @param {string} name
 * @param {unknown} value
 * @param {Options} options
 */
module.exports = function serializeCookie(name, value, options) {
  const { maxAge, domain, path = "/", sameSite, encode = encodeURIComponent } = options;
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
    site && `SameSite=${site[0].toUpperCase()}${site.slice(1).toLowerCase()}`,
  ]
    .filter(Boolean)
    .join("; ");
};
