// FormData to a body, and back.
"use strict";

const { decode, encode, toText } = require("../internal/bytes.js");
const native = require("../internal/native.js");
const { Blob, File, bytesOf } = require("./blob.js");
const { FormData } = require("./form-data.js");

const malformed = () => new TypeError("Failed to parse body as FormData.");
/** @param {string} text */
const withCrlf = (text) => text.replace(/\r\n|\r|\n/g, "\r\n");
/** @param {string} text */
const quoted = (text) => `"${text.replace(/["\r\n]/g, encodeURIComponent)}"`;

/**
 * The body and its media type.
 * @param {Iterable<[string, any]>} form
 * @returns {[import("./body.js").Content | undefined, string]}
 */
function write(form) {
  const boundary = `----formdata-${decode(native.group("crypto").random(12), "hex")}`;
  const parts = [...form].flatMap(([name, value]) => {
    const head = `--${boundary}\r\nContent-Disposition: form-data; name=${quoted(withCrlf(name))}`;
    if (typeof value === "string") return [`${head}\r\n\r\n${withCrlf(value)}\r\n`];
    return [`${head}; filename=${quoted(value.name)}\r\nContent-Type: ${value.type || "application/octet-stream"}\r\n\r\n`, value, "\r\n"];
  });
  parts.push(`--${boundary}--\r\n`);
  const isInMemory = parts.every((part) => typeof part === "string" || bytesOf(part));
  return [isInMemory ? bytesOf(new Blob(parts)) : require("./body.js").sourceOf(chunksOf(parts)), `multipart/form-data; boundary=${boundary}`];
}

/** @param {any[]} parts strings, and blobs of any class */
async function* chunksOf(parts) {
  for (const part of parts) yield* typeof part === "string" ? [part] : part.stream();
}

/**
 * @param {string} header
 * @param {string} name
 */
function parameter(header, name) {
  const found = new RegExp(`;\\s*${name}=(?:"([^"]*)"|([^;\\s]*))`, "i").exec(header);
  return (found?.[1] ?? found?.[2])?.replace(/%(?:22|0d|0a)/gi, decodeURIComponent);
}

/**
 * @param {Uint8Array} bytes
 * @param {import("./mime-type.js").MimeType | undefined} type
 */
function read(bytes, type) {
  const form = new FormData();
  if (type?.essence === "application/x-www-form-urlencoded") {
    for (const [name, value] of native.group("url").decodeForm(decode(bytes, "utf8"))) form.append(name, value);
    return form;
  }
  const boundary = type?.essence === "multipart/form-data" && type.parameters.get("boundary");
  if (!boundary) throw new TypeError('Content-Type was not one of "multipart/form-data" or "application/x-www-form-urlencoded".');

  // In Latin-1 a character is a byte, and strings are searched natively.
  const [text, delimiter] = [decode(bytes, "latin1"), `\r\n--${boundary}`];
  const first = `\r\n${text}`.indexOf(delimiter);
  if (first < 0) throw malformed();
  let start = first - 2 + delimiter.length;
  while (!text.startsWith("--", start)) {
    const [headEnd, end] = [text.indexOf("\r\n\r\n", start), text.indexOf(delimiter, start)];
    const head = toText(bytes.subarray(start, headEnd));
    const disposition = /^content-disposition:.*/im.exec(head)?.[0] ?? "";
    const encodedName = parameter(disposition, "filename\\*")?.replace(/^utf-8'[^']*'/i, "");
    const [name, filename] = [parameter(disposition, "name"), parameter(disposition, "filename") ?? (encodedName && decodeURIComponent(encodedName))];
    if (headEnd < 0 || end < headEnd || name === undefined) throw malformed();
    const content = /^content-transfer-encoding:\s*base64/im.test(head) ? encode(text.slice(headEnd + 4, end), "base64") : bytes.subarray(headEnd + 4, end);
    const options = { type: /^content-type:\s*(.*)/im.exec(head)?.[1] ?? "text/plain" };
    form.append(name, filename === undefined ? decode(content, "utf8") : new File([content], filename, options));
    start = end + delimiter.length;
  }
  return form;
}

module.exports = { read, write };
