// Node's HTTP client. A function has no server of its own.
"use strict";

const { HttpAgent } = require("../http/agent.js");
const { clientFor } = require("../http/client.js");
const { ClientRequest } = require("../http/client-request.js");
const { IncomingMessage, OutgoingMessage, validateHeaderName, validateHeaderValue } = require("../http/messages.js");

module.exports = Object.assign(clientFor("http:", HttpAgent), {
  ClientRequest,
  IncomingMessage,
  OutgoingMessage,
  STATUS_CODES: require("../internal/status-codes.js"),
  maxHeaderSize: 16384,
  validateHeaderName,
  validateHeaderValue,
});
