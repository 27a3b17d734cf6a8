// Answers a handshake with a Worker's 101 response, and joins the response's WebSocket to the caller's connection.
"use strict";

const native = require("../internal/native.js");
const { ABNORMAL, NO_STATUS, checkUnused, replaceEnd } = require("./pair.js");
const UpgradeSocket = require("./socket.js");
const { WebSocket, WebSocketServer } = /** @type {any} */ (require("./ws.js"));

/** The handshake's own headers, and those of a compression that is not done here. */
const MANAGED_HEADERS = /^(?:connection|upgrade|content-length|sec-websocket-(?:accept|extensions))$/;
const DISCONNECTED = { code: ABNORMAL, reason: "WebSocket disconnected without sending Close frame." };

/** Leaves the answer to a close frame to the Worker's end, which may be half open. */
class Connection extends WebSocket {
  /** ws calls this when a close frame or an invalid one arrives. @param {number} [code] @param {Buffer} [reason] */
  close(code, reason) {
    if (!this._closeFrameReceived) return super.close(code);
    if (this.readyState !== WebSocket.OPEN) super.close();
    this.emit("closeFrame", { code: code ?? NO_STATUS, reason: String(reason ?? "") });
  }

  /** @param {import("./pair.js").Item} item */
  take(item) {
    if (typeof item === "string" || item instanceof Uint8Array) return this.send(item);
    if (item instanceof Error) return this.terminate();
    return item.code === NO_STATUS ? super.close() : super.close(item.code, item.reason);
  }
}

// The response chooses the subprotocol. A handshake's `lines` are the response's headers.
const server = new WebSocketServer({ noServer: true, clientTracking: false, allowSynchronousEvents: false, handleProtocols: () => false, WebSocket: Connection });
server.on("headers", (/** @type {string[]} */ head, /** @type {{ lines: string[] }} */ { lines }) => head.push(...lines.splice(0)));

/**
 * @param {any} connection
 * @param {unknown} end
 */
function join(connection, end) {
  const deliver = replaceEnd(end, connection);
  connection
    .on("message", (/** @type {Buffer} */ bytes, /** @type {boolean} */ isBinary) => deliver(isBinary ? new Uint8Array(bytes) : bytes.toString()) || connection.pause())
    .on("closeFrame", deliver)
    .on("error", deliver)
    .on("close", () => deliver(DISCONNECTED));
}

/**
 * @param {number} id
 * @param {any} response
 * @param {any} request the one that the Worker was given
 */
module.exports = function accept(id, response, request) {
  const headers = Object.fromEntries(request?.headers ?? []);
  if (!headers.upgrade) return native.fail(id, "the function returned a WebSocket to a request that is not a WebSocket's handshake; check the request's Upgrade header first");
  const end = response.webSocket;
  checkUnused(end);
  const lines = [...response.headers].filter(([name]) => !MANAGED_HEADERS.test(name)).map(([name, value]) => `${name}: ${value}`);
  let isJoined = false;
  server.handleUpgrade({ method: request.method, headers, lines }, new UpgradeSocket(id, headers, 0), Buffer.alloc(0), (/** @type {unknown} */ connection) => {
    isJoined = true;
    join(connection, end);
  });
  if (!isJoined) replaceEnd(end, { take() {}, resume() {} })(DISCONNECTED);
};
