// The URLs that fetch answers without a network: `data:`, and the `blob:` URLs of this instance.
"use strict";

const { decode, encode } = require("../internal/bytes.js");
const native = require("../internal/native.js");
const { bytesOf } = require("./blob.js");
const { Headers } = require("./headers.js");
const mimeType = require("./mime-type.js");
const { Response } = require("./response.js");

/** @type {Map<string, InstanceType<typeof import("./blob.js").Blob>>} */
const blobs = new Map();

/** @param {any} blob */
function createObjectURL(blob) {
  if (!bytesOf(blob)) throw require("../internal/errors.js").wrongType("obj", "an instance of Blob", blob);
  const id = decode(native.group("crypto").random(16), "hex").replace(/(.{8})(.{4}).(.{3}).(.{3})/, "$1-$2-4$3-8$4-");
  blobs.set(`blob:nodedata:${id}`, blob);
  return `blob:nodedata:${id}`;
}

/** @param {unknown} url */
const revokeObjectURL = (url) => void blobs.delete(`${url}`.split("#")[0]);

/** @param {unknown} url */
const resolveObjectURL = (url) => blobs.get(`${url}`.split("#")[0]);

/** @typedef {[status: number, headers: Record<string, unknown>, body: Uint8Array<ArrayBuffer> | null]} Answer */

/**
 * @param {string} url
 * @returns {Answer}
 */
function readData(url) {
  const comma = url.indexOf(",");
  if (comma < 0) throw new Error("failed to fetch the data URL");
  const label = url.slice("data:".length, comma).trim();
  const text = label.replace(/; *base64$/i, "");
  const data = url.slice(comma + 1).replace(/(?:%[\da-f]{2})+/gi, unescape);
  const type = mimeType.parse(text.startsWith(";") ? `text/plain${text}` : text);
  return [200, { "content-type": type ? mimeType.serialize(type) : "text/plain;charset=US-ASCII" }, encode(text === label ? data : atob(data), "latin1")];
}

/**
 * @param {string} method
 * @param {string} url
 * @param {string | null} range
 * @returns {Answer}
 */
function readBlob(method, url, range) {
  const blob = blobs.get(url);
  const bytes = bytesOf(blob);
  if (method !== "GET" || !blob || !bytes) throw new Error("invalid method or blob URL");
  if (range === null) return [200, { "content-length": blob.size, "content-type": blob.type }, bytes];
  const [, from, to] = /^bytes\s*=\s*(\d*)\s*-\s*(\d*)$/.exec(range) ?? [];
  const start = from ? Number(from) : Math.max(blob.size - Number(to), 0);
  const part = bytes.subarray(start, from && to ? Number(to) + 1 : undefined);
  if (!(from || to) || part.length === 0) throw new Error("invalid range");
  return [206, { "content-length": part.length, "content-type": blob.type, "content-range": `bytes ${start}-${start + part.length - 1}/${blob.size}` }, part];
}

/**
 * @param {string} method
 * @param {string} url without its fragment
 * @param {string | null} range
 */
function respond(method, url, range) {
  const [status, headers, body] = url.startsWith("data:") ? readData(url) : readBlob(method, url, range);
  return Response.received(status, new Headers(headers), method === "HEAD" ? null : body, { type: "basic", url, redirected: false });
}

module.exports = { createObjectURL, resolveObjectURL, respond, revokeObjectURL };
