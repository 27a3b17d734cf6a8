// The url module. Its legacy parser loads on first use.
"use strict";

const { coded, wrongType } = require("../internal/errors.js");
const { URLSearchParams } = require("../web/search-params.js");
const { URL } = require("../web/url.js");

/** @returns {any} */
const legacy = () => require("../web/legacy-url.js");

/** @param {unknown} domain */
function domainToASCII(domain) {
  if (arguments.length < 1) throw require("../web/webidl.js").missing("domain");
  const url = Object.assign(new URL("ws://unchanged.invalid"), { hostname: domain });
  return url.hostname === "unchanged.invalid" && url.hostname !== `${domain}`.toLowerCase() ? "" : `${url.hostname}`;
}

/** @param {[unknown]} domain */
const domainToUnicode = (...domain) => require("./punycode.js").toUnicode(domainToASCII(...domain));

/** @param {unknown} url @param {boolean} [parsesQuery] @param {boolean} [slashesDenoteHost] */
const parse = (url, parsesQuery, slashesDenoteHost) => (url instanceof legacy().Url ? url : new (legacy().Url)().parse(url, parsesQuery, slashesDenoteHost));

/** @param {any} url @param {any} [options] */
function format(url, options) {
  if (typeof url === "string") return parse(url).format();
  if (typeof url !== "object" || url === null) throw wrongType("urlObject", "of type object or string", url);
  if (!(url instanceof URL)) return legacy().Url.prototype.format.call(url);
  if (options && typeof options !== "object") throw wrongType("options", "of type object", options);
  const { auth, fragment, search, unicode } = options || {};
  /** @type {any} */
  const { href, hostname } = Object.assign(new URL(url), !(auth ?? true) && { username: "", password: "" }, !(fragment ?? true) && { hash: "" }, !(search ?? true) && { search: "" });
  return unicode && hostname.includes("xn--") ? href.replace(/(?<=\/\/(?:[^/?#@]*@)?)[^/?#:@]+(?![^/?#]*@)/, domainToUnicode(hostname)) : href;
}

/** @param {any} url */
function urlToHttpOptions(url) {
  if (typeof url !== "object" || url === null) throw wrongType("url", "of type object", url);
  const { protocol, hostname, hash, search, pathname, href, port, username, password } = url;
  return {
    __proto__: null,
    ...url,
    protocol,
    hostname: hostname?.startsWith("[") ? hostname.slice(1, -1) : hostname,
    hash,
    search,
    pathname,
    path: `${pathname ?? ""}${search ?? ""}`,
    href,
    ...(port !== "" && { port: Number(port) }),
    ...((username || password) && { auth: `${decodeURIComponent(username)}:${decodeURIComponent(password)}` }),
  };
}

/** @type {(url: string, problem: string) => Error} */
const invalidPath = (url, problem) => Object.assign(coded(TypeError, "ERR_INVALID_FILE_URL_PATH", `File URL path ${problem}`), { input: url });

/**
 * @param {any} given
 * @param {boolean | undefined} isWindows
 * @param {(path: string) => string} decode
 */
function pathOf(given, isWindows, decode) {
  const url = typeof given === "string" ? new URL(given) : given;
  if (!url?.href || !url.protocol || url.path !== undefined) throw wrongType("path", "of type string or an instance of URL", url);
  if (url.protocol !== "file:") throw coded(TypeError, "ERR_INVALID_URL_SCHEME", "The URL must be of scheme file");
  if (!isWindows && url.hostname) throw coded(TypeError, "ERR_INVALID_FILE_URL_HOST", 'File URL host must be "localhost" or empty on linux');
  if (decode === decodeURIComponent && (isWindows ? /%2f|%5c/i : /%2f/i).test(url.pathname)) throw invalidPath(url, `must not include encoded ${isWindows ? "\\ or " : ""}/ characters`);
  if (!isWindows) return decode(url.pathname);
  const path = decode(url.pathname.replaceAll("/", "\\"));
  if (url.hostname) return `\\\\${domainToUnicode(url.hostname)}${path}`;
  if (!/^\\[a-z]:/i.test(path)) throw invalidPath(url, "must be absolute");
  return path.slice(1);
}

/** @param {string} path */
const escapePath = (path) => path.replace(/[\0- "#%?[\\\]^|~]/g, (character) => `%${character.charCodeAt(0).toString(16).toUpperCase().padStart(2, "0")}`);

/** @param {string} path @param {{ windows?: boolean }} [options] */
function pathToFileURL(path, options) {
  if (typeof path !== "string") throw wrongType("path", "of type string", path);
  const paths = require("./path.js");
  if (!options?.windows) return new URL(`file://${escapePath(paths.resolve(path)).replace(/\/?$/, (slash) => (path.endsWith("/") ? "/" : slash))}`);
  const resolved = path.startsWith("\\\\") ? path : paths.win32.resolve(path).replace(/\\?$/, (/** @type {string} */ slash) => (/[/\\]$/.test(path) ? "\\" : slash));
  const [, host = "", rest] = /^(?:\\\\\?\\(?!UNC\\)|\\\\(?:\?\\UNC\\)?([^\\]*))?([^]*)/.exec(resolved) ?? [];
  if (resolved.startsWith("\\\\") && !resolved.startsWith("\\\\?") && !(host && rest)) throw require("../internal/errors.js").wrongValue("path", path);
  return new URL(`file://${host}/${escapePath(rest.replaceAll("\\", "/").replace(/^\//, ""))}`);
}

module.exports = {
  URL,
  URLSearchParams,
  domainToASCII,
  domainToUnicode,
  /** @type {(url: unknown, options?: { windows?: boolean }) => string} */
  fileURLToPath: (url, options) => pathOf(url, options?.windows, decodeURIComponent),
  /** @type {(url: unknown, options?: { windows?: boolean }) => Uint8Array} */
  fileURLToPathBuffer: (url, options) => Buffer.from(pathOf(url, options?.windows, (path) => path.replace(/%[\da-f]{2}/gi, unescape)), "latin1"),
  format,
  parse,
  pathToFileURL,
  /** @type {(from: unknown, to: unknown) => string} */
  resolve: (from, to) => parse(from, false, true).resolve(to),
  /** @type {(from: unknown, to: unknown) => unknown} */
  resolveObject: (from, to) => (from ? parse(from, false, true).resolveObject(to) : to),
  urlToHttpOptions,
};

require("../internal/lazy-members.js")(module.exports, { Url: () => legacy().Url });
