// Media types: from extensions, and matched against a request's headers.
"use strict";

/** @type {Record<string, string>} */
const TYPES = {
  "7z": "application/x-7z-compressed",
  aac: "audio/aac",
  atom: "application/atom+xml",
  avi: "video/x-msvideo",
  avif: "image/avif",
  bin: "application/octet-stream",
  bmp: "image/bmp",
  cjs: "application/node",
  css: "text/css",
  csv: "text/csv",
  doc: "application/msword",
  docx: "application/vnd.openxmlformats-officedocument.wordprocessingml.document",
  eml: "message/rfc822",
  epub: "application/epub+zip",
  flac: "audio/x-flac",
  geojson: "application/geo+json",
  gif: "image/gif",
  gz: "application/gzip",
  heic: "image/heic",
  htm: "text/html",
  html: "text/html",
  ico: "image/vnd.microsoft.icon",
  ics: "text/calendar",
  jpeg: "image/jpeg",
  jpg: "image/jpeg",
  js: "text/javascript",
  json: "application/json",
  jsonld: "application/ld+json",
  log: "text/plain",
  m3u8: "application/vnd.apple.mpegurl",
  m4a: "audio/mp4",
  map: "application/json",
  markdown: "text/markdown",
  md: "text/markdown",
  mjs: "text/javascript",
  mov: "video/quicktime",
  mp3: "audio/mpeg",
  mp4: "video/mp4",
  mpeg: "video/mpeg",
  multipart: "multipart/*",
  ods: "application/vnd.oasis.opendocument.spreadsheet",
  odt: "application/vnd.oasis.opendocument.text",
  ogg: "audio/ogg",
  otf: "font/otf",
  pdf: "application/pdf",
  png: "image/png",
  ppt: "application/vnd.ms-powerpoint",
  pptx: "application/vnd.openxmlformats-officedocument.presentationml.presentation",
  rss: "application/rss+xml",
  rtf: "application/rtf",
  svg: "image/svg+xml",
  tar: "application/x-tar",
  text: "text/plain",
  tif: "image/tiff",
  tiff: "image/tiff",
  toml: "application/toml",
  tsv: "text/tab-separated-values",
  ttf: "font/ttf",
  txt: "text/plain",
  urlencoded: "application/x-www-form-urlencoded",
  vcf: "text/x-vcard",
  vtt: "text/vtt",
  wasm: "application/wasm",
  wav: "audio/wav",
  webm: "video/webm",
  webmanifest: "application/manifest+json",
  webp: "image/webp",
  woff: "font/woff",
  woff2: "font/woff2",
  xhtml: "application/xhtml+xml",
  xls: "application/vnd.ms-excel",
  xlsx: "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
  xml: "application/xml",
  yaml: "text/yaml",
  yml: "text/yaml",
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
 * @param {boolean} mayHaveBody
 */
function is(headers, types, mayHaveBody) {
  const actual = headers["content-type"]?.split(";", 1)[0].trim().toLowerCase();
  if (!mayHaveBody && headers["content-length"] === undefined) return null;
  if (!actual) return headers["content-length"] === undefined ? null : false;
  if (types.length === 0) return actual;
  const found = types.find((type) => matches(type[0] === "+" ? `*/*${type}` : lookup(type).toLowerCase(), actual));
  return found === undefined ? false : /^\+|\*/.test(found) ? actual : found;
}

/**
 * @param {Record<string, string>} headers
 * @param {string[]} types
 */
function accepts(headers, types) {
  const ranges = (headers.accept || "*/*").split(",").map((range, place) => {
    const type = range.split(";", 1)[0].trim();
    return { type, place, wildcards: type.split("*").length, quality: Number(/;\s*q=([\d.]+)/.exec(range)?.[1] ?? 1) };
  });
  if (types.length === 0) return ranges.filter(({ quality }) => quality > 0).sort((one, other) => other.quality - one.quality).map(({ type }) => type);
  // The most specific range that matches a type decides its quality.
  ranges.sort((one, other) => one.wildcards - other.wildcards);
  const offers = types.flatMap((offer) => {
    const range = ranges.find(({ type }) => matches(type.toLowerCase(), lookup(offer).split(";", 1)[0].toLowerCase()));
    return range?.quality ? [{ ...range, offer }] : [];
  });
  return offers.sort((one, other) => other.quality - one.quality || one.wildcards - other.wildcards || one.place - other.place)[0]?.offer ?? false;
}

module.exports = { accepts, is, lookup };
