// The options of fetch that few requests use: `cache`, `referrer` and `integrity`.
"use strict";

const { decode } = require("../internal/bytes.js");

/** @typedef {InstanceType<typeof import("./headers.js").Headers>} Headers */

const STRONGEST_FIRST = ["sha512", "sha384", "sha256"];

/**
 * There is no cache here, so the mode only speaks to the caches on the way.
 * @param {Headers} headers
 * @param {string} mode
 */
function addCacheHeaders(headers, mode) {
  const fresh = mode === "no-store" || mode === "reload" ? { pragma: "no-cache", "cache-control": "no-cache" } : {};
  for (const [name, value] of Object.entries(mode === "no-cache" ? { "cache-control": "max-age=0" } : fresh)) {
    if (!headers.has(name)) headers.set(name, value);
  }
}

/**
 * @param {Headers} headers
 * @param {URL} url
 * @param {string} referrer
 * @param {string} policy
 */
function setReferrer(headers, url, referrer, policy) {
  if (referrer === "") return;
  const from = Object.assign(new URL(referrer), { username: "", password: "", hash: "" });
  const [full, origin, isSame] = [from.href, `${from.origin}/`, from.origin === url.origin];
  const isDowngrade = from.protocol === "https:" && url.protocol !== "https:" && !/^(?:localhost|127\.[\d.]+|\[::1\])$/.test(url.hostname);
  /** @type {Record<string, string | false>} */
  const byPolicy = {
    "no-referrer-when-downgrade": !isDowngrade && full,
    origin,
    "origin-when-cross-origin": isSame ? full : origin,
    "same-origin": isSame && full,
    "strict-origin": !isDowngrade && origin,
    "strict-origin-when-cross-origin": isSame ? full : !isDowngrade && origin,
    "unsafe-url": full,
  };
  const value = byPolicy[policy || "strict-origin-when-cross-origin"];
  if (value) headers.set("referer", value);
  else headers.delete("referer");
}

/**
 * As Subresource Integrity specifies, only the digests of the strongest hash count.
 * @param {Uint8Array} bytes
 * @param {string} integrity
 */
function hasIntegrity(bytes, integrity) {
  const digests = [...String(integrity).matchAll(/(sha\d+)-([\w+/-]*)/gi)];
  const hash = STRONGEST_FIRST.find((name) => digests.some((digest) => digest[1].toLowerCase() === name));
  if (!hash) return true;
  const actual = decode(require("../internal/native.js").group("crypto").hasher(hash, undefined)("sum", bytes), "base64url");
  return digests.some((digest) => digest[2].replaceAll("+", "-").replaceAll("/", "_") === actual);
}

module.exports = { addCacheHeaders, hasIntegrity, setReferrer };
