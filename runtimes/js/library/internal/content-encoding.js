// fetch decodes a body but keeps its headers, and functions copy those headers to their own responses. This finds the
// headers that no longer describe the body, and leaves alone those of a body that the function has compressed itself.
"use strict";

/** @type {Record<string, "gzip" | "any-deflate" | "brotli" | undefined>} */
const FORMATS = { gzip: "gzip", "x-gzip": "gzip", deflate: "any-deflate", br: "brotli" };
/** More than one request is likely to fetch. */
const MAX_LENGTHS = 256;

/** The formats that fetch has decoded in this instance. */
const decodedFormats = new Set();
/** The Content-Length headers of the latest responses that it decoded. */
const decodedLengths = new Set();

/**
 * Returns the formats that a Content-Encoding header lists, or none if any of them is unknown.
 * @param {unknown} header
 */
function formatsOf(header) {
  const names = String(header).trim().toLowerCase().split(/\s*,\s*/);
  return names.every((name) => Object.hasOwn(FORMATS, name)) ? names.flatMap((name) => FORMATS[name] ?? []) : [];
}

/**
 * @param {string[]} formats
 * @param {string | null} length
 */
function noteDecoded(formats, length) {
  for (const format of formats) decodedFormats.add(format);
  if (decodedLengths.size === MAX_LENGTHS) decodedLengths.delete(decodedLengths.values().next().value);
  if (formats.length > 0) decodedLengths.add(length);
}

/** @param {unknown} header */
const mayBeCopied = (header) => decodedFormats.has(formatsOf(header).at(-1));

/**
 * Brotli has no signature, so it can only be recognised by decoding it.
 * @param {Uint8Array} start
 */
function isBrotli(start) {
  try {
    return !new (require("./compression.js"))("brotli").push(start).next().done;
  } catch {
    return false;
  }
}

/**
 * Says whether a body is not in the encoding that its header names.
 * @param {unknown} header
 * @param {string | Uint8Array} start the body, or its first chunk
 */
function isMislabelled(header, start) {
  const format = formatsOf(header).at(-1);
  if (!format || start.length === 0) return false;
  if (typeof start === "string") return true;
  if (format === "gzip") return start[0] !== 0x1f || (start[1] ?? 0x8b) !== 0x8b;
  if (!decodedFormats.has(format)) return false;
  return format === "brotli" ? !isBrotli(start) : (start[0] & 0x8f) !== 8 || (start.length > 1 && (start[0] * 256 + start[1]) % 31 !== 0);
}

/**
 * Returns a response's headers without those that are stale.
 * @param {string[]} headers names in lower case and values, by turns
 * @param {string | Uint8Array} start the body, or its first chunk
 * @param {boolean} isDecoded whether the body is known to be one that fetch decoded
 */
function withoutStale(headers, start, isDecoded = false) {
  /** @param {string} name */
  const get = (name) => headers.find((_, index) => index % 2 === 1 && headers[index - 1] === name);
  const encoding = get("content-encoding");
  // A streamed body needs no length, so it does no harm to drop one that only happens to match.
  const stale = decodedLengths.has(get("content-length")) ? ["content-length"] : [];
  if (isDecoded || isMislabelled(encoding, start)) stale.push("content-encoding", "content-length");
  return headers.filter((_, index) => !stale.includes(headers[index - (index % 2)]));
}

module.exports = { formatsOf, mayBeCopied, noteDecoded, withoutStale };
