// Fission's form for WebSockets: the function is called for each connection, with a socket of the ws package and the set of
// them all.
"use strict";

const { IncomingMessage } = require("../http/messages.js");
const contract = require("../internal/contract.js");
const native = require("../internal/native.js");
const requestOf = require("./handshake.js");
const { WebSocketServer } = /** @type {any} */ (require("./ws.js"));

/** Only the connections of one instance are in each other's `clients`, so a burst of handshakes should not start another. */
const HANDSHAKES_AT_ONCE = 100;

/**
 * @param {Function} handler
 * @param {boolean} takesRequests whether it also shows that it can be called with `(context, callback)`
 * @returns {import("../internal/contract.js").Form}
 */
module.exports = function formOf(handler, takesRequests) {
  const server = new WebSocketServer({ noServer: true });
  return {
    serve(exchange, bodyType) {
      if (!takesRequests) native.respond(exchange.id, 426, ["content-type", "text/plain; charset=utf-8"], "This function takes only WebSocket connections.\n");
      else if (!bodyType || contract.acceptBody(exchange, bodyType)) contract.callWithCallback(exchange, handler);
    },
    upgrade(exchange) {
      const request = requestOf(exchange, IncomingMessage, 0);
      server.handleUpgrade(request, request.socket, Buffer.alloc(0), (/** @type {unknown} */ connection) => {
        handler(connection, server.clients)?.catch?.((/** @type {unknown} */ error) => contract.fail(exchange.id, error));
      });
    },
    defaultRequests: takesRequests ? 1 : HANDSHAKES_AT_ONCE,
    hint: takesRequests ? undefined : "(ws, clients)",
  };
};
