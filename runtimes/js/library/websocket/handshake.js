// Turns a WebSocket's handshake into Node's request, whose socket is the caller's connection.
"use strict";

const collectHeaders = require("../internal/headers.js");
const UpgradeSocket = require("./socket.js");

/**
 * @param {import("../internal/contract.js").Exchange} exchange
 * @param {new (socket: unknown) => any} Request
 * @param {number} port the server's
 */
module.exports = function requestOf({ id, head }, Request, port) {
  const [method, url, ...rawHeaders] = head.split("\n");
  const headers = collectHeaders(rawHeaders);
  const request = Object.assign(new Request(new UpgradeSocket(id, headers, port)), { method, url, headers, rawHeaders, upgrade: true, complete: true });
  request.push(null);
  return request;
};
