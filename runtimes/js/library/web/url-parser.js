// Parses URLs. The native parser is fast, but departs from the standard for some odd URLs, and whatwg-url gets those.
"use strict";

const native = require("../internal/native.js").group("url");

/** A URL's parts are in this order. */
const PARTS = ["href", "protocol", "username", "password", "host", "hostname", "port", "pathname", "search", "hash", "origin"];
const PATHNAME = PARTS.indexOf("pathname");

/** A `file:` URL is odd if it has empty segments, backslashes or a drive letter. */
const ODD_FOR_FILE = /[\\|\t\n\r]|(?<!^file:\/?)\/\/|(?:^|[/:])[a-z]:/i;
/** Any URL is odd if it ends a path that is opaque with a space, or has no host and a path that begins with two slashes. */
const ODD = /^[^:/?#]+:(?:(?!\/)[^?#]* [?#]|\/\.\/\/)/;
const MANY_SLASHES = /^[\0- ]*(?:[a-z]+:)?(?:[/\\][\t\n\r]*){3}/i;
const WEB_SCHEME = /^(?:https?|wss?|ftp):/;

const exact = () => require("./url-standard.js");

/** @param {string} text */
const isFile = (text) => /^[\0- ]*file:/i.test(text);

/**
 * The native parser escapes a caret in a path, and Node does not. Any request may have one, so this does without whatwg-url.
 * @param {string[]} parts
 * @param {(mask: (text: string) => string) => string[] | undefined} parseAgain
 */
function withCarets(parts, parseAgain) {
  if (!parts[PATHNAME].includes("%5E")) return parts;
  const marker = `~${Math.random().toString(36).slice(2)}~`;
  const path = parseAgain((text) => text.replaceAll("^", marker))?.[PATHNAME].replaceAll(marker, "^") ?? parts[PATHNAME];
  const [href] = parts;
  const end = href.search(/[?#]|$/);
  return parts.with(0, href.slice(0, end - parts[PATHNAME].length) + path + href.slice(end)).with(PATHNAME, path);
}

/**
 * @param {string} input
 * @param {string | undefined} base
 * @param {string[] | undefined} parts what the native parser made of them
 */
function isOdd(input, base = "", parts) {
  if (parts ? parts[1] === "file:" : isFile(input) || isFile(base)) return ODD_FOR_FILE.test(input) || ODD_FOR_FILE.test(base);
  return parts ? ODD.test(parts[0]) || input.includes("\\") || input.includes("//@") : base !== "" && MANY_SLASHES.test(input);
}

/**
 * @param {string} href
 * @param {string} part
 * @param {string} value
 */
function isOddChange(href, part, value) {
  if (WEB_SCHEME.test(href)) return part === "protocol" && /^file/i.test(value);
  const isAfterPath = part === "search" || part === "hash";
  if (isFile(href)) return !isAfterPath || ODD_FOR_FILE.test(href);
  const hasHost = /^[^:]+:\/\/[^/?#]/.test(href);
  return !hasHost || (value === "" && !isAfterPath);
}

/**
 * @param {string} input
 * @param {string} [base]
 * @returns {string[] | undefined}
 */
function parse(input, base) {
  const parts = native.parse(input, base);
  const isHttp = parts && (parts[1] === "https:" || parts[1] === "http:");
  if (!isHttp && isOdd(input, base, parts)) return exact().parse(input, base, PARTS);
  return parts && (input.includes("^") || base?.includes("^")) ? withCarets(parts, (mask) => native.parse(mask(input), base && mask(base))) : parts;
}

/**
 * Returns the URL's parts after one has been set.
 * @param {string} href
 * @param {string} part any but `href` and `origin`
 * @param {string} value
 */
function set(href, part, value) {
  if (isOddChange(href, part, value)) return exact().set(href, part, value, PARTS);
  const parts = native.set(href, part, value);
  return parts && withCarets(parts, (mask) => native.set(mask(href), part, mask(value)));
}

module.exports = { PARTS, parse, set };
