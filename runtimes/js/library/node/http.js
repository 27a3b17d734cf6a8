// Node's HTTP client, and its server, which loads on first use.
"use strict";

const { HttpAgent } = require("../http/agent.js");
const { clientFor } = require("../http/client.js");
const { ClientRequest } = require("../http/client-request.js");
const { IncomingMessage, OutgoingMessage, validateHeaderName, validateHeaderValue } = require("../http/messages.js");

const serverClass = () => require("../http/server.js").Server;

require("../internal/contract.js").loading.hasHttp = true;

module.exports = Object.assign(clientFor("http:", HttpAgent), {
  ClientRequest,
  IncomingMessage,
  OutgoingMessage,
  STATUS_CODES: require("../internal/status-codes.js"),
  createServer: (/** @type {unknown[]} */ ...values) => new (serverClass())(...values),
  maxHeaderSize: 16384,
  validateHeaderName,
  validateHeaderValue,
});

require("../internal/lazy-members.js")(module.exports, {
  Server: serverClass,
  ServerResponse: () => require("../http/server-response.js").ServerResponse,
});
