// Media types: from extensions, and matched against a request's headers.
"use strict";

/** @type {Record<string, string>} */
const TYPES = {
  bin: "application/octet-stream",
  css: "text/css",
  csv: "text/csv",
  gif: "image/gif",
  htm: "text/html",
  html: "text/html",
  ico: "image/vnd.microsoft.icon",
  jpeg: "image/jpeg",
  jpg: "image/jpeg",
  js: "text/javascript",
  json: "application/json",
  md: "text/markdown",
  multipart: "multipart/*",
  pdf: "application/pdf",
  png: "image/png",
  svg: "image/svg+xml",
  text: "text/plain",
  txt: "text/plain",
  urlencoded: "application/x-www-form-urlencoded",
  wasm: "application/wasm",
  webp: "image/webp",
  xml: "application/xml",
  yaml: "text/yaml",
  zip: "application/zip",
};

/** @param {string} name a media type, an extension or a file's name */
function lookup(name) {
  return name.includes("/") ? name : (TYPES[name.slice(name.lastIndexOf(".") + 1).toLowerCase()] ?? TYPES.bin);
}

/**
 * @param {string} pattern
 * @param {string} type
 */
function matches(pattern, type) {
  const [wanted, actual] = [pattern.split("/"), type.split("/")];
  return wanted.every((part, index) => (part[0] === "*" ? actual[index]?.endsWith(part.slice(1)) : part === actual[index]));
}

/**
 * @param {Record<string, string>} headers
 * @param {string[]} types
 */
function is(headers, types) {
  const actual = headers["content-type"]?.split(";", 1)[0].trim().toLowerCase();
  if (!actual) return headers["content-length"] === undefined ? null : false;
  if (types.length === 0) return actual;
  const found = types.find((type) => matches(type[0] === "+" ? `*/*${type}` : lookup(type), actual));
  return found === undefined ? false : /^\+|\*/.test(found) ? actual : found;
}

/**
 * @param {Record<string, string>} headers
 * @param {string[]} types
 */
function accepts(headers, types) {
  const ranges = (headers.accept ?? "*/*")
    .split(",")
    .map((range) => ({ type: range.split(";", 1)[0].trim(), quality: Number(/;\s*q=([\d.]+)/.exec(range)?.[1] ?? 1) }))
    .filter(({ quality }) => quality > 0)
    .sort((one, other) => other.quality - one.quality);
  if (types.length === 0) return ranges.map(({ type }) => type);
  return ranges.flatMap((range) => types.filter((type) => matches(range.type, lookup(type))))[0] ?? false;
}

module.exports = { accepts, is, lookup };
