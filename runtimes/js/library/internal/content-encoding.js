// Clients decode a body but keep its headers, and functions copy those headers to their own responses. This finds the
// headers that no longer describe the body, and leaves alone those of a body that the function has compressed itself.
"use strict";

/** @type {Record<string, "gzip" | "any-deflate" | "brotli" | undefined>} */
const FORMATS = { gzip: "gzip", "x-gzip": "gzip", deflate: "any-deflate", br: "brotli" };
const SAMPLE_BYTES = 1024;

/** Whether this instance has decompressed anything. Some clients then delete the encoding but keep the length. */
let hasDecoded = false;

/**
 * Returns the formats that a Content-Encoding header lists, or none if any of them is unknown.
 * @param {unknown} header
 */
function formatsOf(header) {
  const names = String(header).trim().toLowerCase().split(/\s*,\s*/);
  return names.every((name) => Object.hasOwn(FORMATS, name)) ? names.flatMap((name) => FORMATS[name] ?? []) : [];
}

function noteDecoded() {
  hasDecoded = true;
}

/**
 * Says whether the head must wait for the body, since only that can show whether this Content-Encoding is right.
 * @param {unknown} header
 */
const mayBeCopied = (header) => formatsOf(header).length > 0;

/**
 * Brotli and raw deflate have no signature, and a decoder may accept the start of a text. So both are tested for.
 * @param {"any-deflate" | "brotli"} format
 * @param {Uint8Array} sample
 */
function isPlain(format, sample) {
  // The sample may end inside a character.
  const text = require("./bytes.js").decode(sample, "utf8").slice(0, SAMPLE_BYTES / 8);
  // The exceptions are a zlib header and the empty Brotli streams.
  if (!/[^\t\n\r -\ufffc]/.test(text) && !["x^", "3", ";", "?"].includes(text)) return true;
  try {
    new (require("./compression.js"))(format).push(sample).next();
    return false;
  } catch {
    return true;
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
  return isPlain(format, start.subarray(0, SAMPLE_BYTES));
}

/**
 * Returns a response's headers without those that are stale.
 * @param {string[]} headers names in lower case and values, by turns
 * @param {string | Uint8Array} start the body, or its first chunk
 * @param {boolean} isWhole
 * @param {boolean} isDecoded whether the body is known to be one that fetch decoded
 */
function withoutStale(headers, start, isWhole, isDecoded = false) {
  const encoding = headers.find((_, index) => index % 2 === 1 && headers[index - 1] === "content-encoding");
  // A streamed body needs no length, so it does little harm to drop one that was right.
  const stale = hasDecoded && !isWhole ? ["content-length"] : [];
  if (isDecoded || isMislabelled(encoding, start)) stale.push("content-encoding", "content-length");
  return headers.filter((_, index) => !stale.includes(headers[index - (index % 2)]));
}

module.exports = { formatsOf, mayBeCopied, noteDecoded, withoutStale };
