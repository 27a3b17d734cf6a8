// Node's HTTP client. A function has no server of its own.
"use strict";

const { clientFor } = require("../http/client.js");
const { ClientRequest } = require("../http/client-request.js");
const { IncomingMessage, OutgoingMessage, validateHeaderName, validateHeaderValue } = require("../http/messages.js");

module.exports = Object.assign(clientFor("http:", 80), {
  ClientRequest,
  IncomingMessage,
  OutgoingMessage,
  STATUS_CODES: require("../internal/status-codes.js"),
  maxHeaderSize: 16384,
  validateHeaderName,
  validateHeaderValue,
});
