// The protocols that a TLS client offers by ALPN.
"use strict";

const { isBinary, view } = require("../internal/bytes.js");

let isHttp2Loaded = false;

/**
 * Reads ALPNProtocols: a list, or bytes in which each name follows its length.
 * @param {any} given
 * @returns {(string | Uint8Array)[]}
 */
function parse(given) {
  if (!isBinary(given)) return Array.isArray(given) ? given.map((name) => (isBinary(name) ? view(name) : String(name))) : [];
  const [bytes, protocols] = [view(given), /** @type {Uint8Array[]} */ ([])];
  for (let at = 0; at < bytes.length; at += bytes[at] + 1) protocols.push(bytes.subarray(at + 1, at + 1 + bytes[at]));
  return protocols;
}

/**
 * A client that has loaded `node:http2` would use it for `h2`, and fail. If it also offers HTTP/1.1, it gets that.
 * @param {unknown} given
 */
function protocolsToOffer(given) {
  const protocols = parse(given);
  return isHttp2Loaded && protocols.includes("http/1.1") ? protocols.filter((name) => name !== "h2") : protocols;
}

module.exports = { noteHttp2: () => void (isHttp2Loaded = true), protocolsToOffer };
