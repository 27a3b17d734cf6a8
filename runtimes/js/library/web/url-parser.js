// Parses URLs. The native parser is fast, but departs from the standard for some odd URLs, and whatwg-url gets those.
"use strict";

const native = require("../internal/native.js").group("url");

/** A URL's parts are in this order. */
const PARTS = ["href", "protocol", "username", "password", "host", "hostname", "port", "pathname", "search", "hash", "origin"];

/** A `file:` URL is odd if it has empty segments, backslashes or a drive letter. */
const ODD_FOR_FILE = /[\\|\t\n\r]|(?<!^file:\/?)\/\/|(?:^|[/:])[a-z]:/i;
/** Any URL is odd if it ends a path that is opaque with a space, or has no host and a path that begins with two slashes. */
const ODD = /^[^:/?#]+:(?:(?!\/)[^?#]* [?#]|\/\.\/\/)/;
const MANY_SLASHES = /^[\0- ]*(?:[a-z]+:)?(?:[/\\][\t\n\r]*){3}/i;
const WEB_SCHEME = /^(?:https?|wss?|ftp):/;

const exact = () => require("./url-standard.js");

/** @param {string} text */
const isFile = (text) => /^[\0- ]*file:/i.test(text);

/** The native parser escapes a caret in a path, and Node does not. @param {string} text */
const hasCaret = (text) => text.includes("^") && /^[^?#]*\^/.test(text);

/**
 * @param {string} input
 * @param {string | undefined} base
 * @param {string[] | undefined} parts what the native parser made of them
 */
function isOdd(input, base = "", parts) {
  if (hasCaret(input) || (base && hasCaret(base))) return true;
  if (parts && (parts[1] === "https:" || parts[1] === "http:")) return false;
  if (parts ? parts[1] === "file:" : isFile(input) || isFile(base)) return ODD_FOR_FILE.test(input) || ODD_FOR_FILE.test(base);
  return parts ? ODD.test(parts[0]) || input.includes("\\") || input.includes("//@") : base !== "" && MANY_SLASHES.test(input);
}

/**
 * @param {string} href
 * @param {string} part
 * @param {string} value
 */
function isOddChange(href, part, value) {
  if (hasCaret(href) || (part === "pathname" && value.includes("^"))) return true;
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
  if (parts && base === undefined && (parts[1] === "https:" || parts[1] === "http:") && !input.includes("^")) return parts;
  return isOdd(input, base, parts) ? exact().parse(input, base, PARTS) : parts;
}

/**
 * Returns the URL's parts after one has been set.
 * @param {string} href
 * @param {string} part any but `href` and `origin`
 * @param {string} value
 */
const set = (href, part, value) => (isOddChange(href, part, value) ? exact().set(href, part, value, PARTS) : native.set(href, part, value));

module.exports = { PARTS, parse, set };
