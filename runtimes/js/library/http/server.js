// Node's http.Server. It binds no port: listening offers it the function's requests, and entry/listening.js chooses.
"use strict";

const listening = require("../entry/listening.js");
const { coded, wrongType } = require("../internal/errors.js");
const EventEmitter = require("../node/events.js");
const { EXCHANGE_ID } = require("./caller-socket.js");
const { abandon, receive } = require("./incoming.js");
const { IncomingMessage, callable, setDefaults } = require("./messages.js");
const { ServerResponse } = require("./server-response.js");

const { isConcurrent } = require("../internal/native.js").group("io");

/** @typedef {import("../internal/contract.js").Exchange} Exchange */

/** @type {any} */
const STATE = Symbol("state");
/** The key of the exchange's id, on a socket that has been given to `upgrade`. */
const HANDSHAKE_ID = Symbol("handshake");
let lastFreePort = 49151;

/**
 * Returns the address that the arguments of `listen` name.
 * @param {any[]} values
 */
function addressOf([first, second]) {
  const isPath = typeof first === "string" && !(Number(first) >= 0);
  const { port, host, path } = typeof first === "object" && first ? first : isPath ? { port: undefined, host: undefined, path: first } : { port: first, host: second, path: undefined };
  if (path && port === undefined) return String(path);
  const number = typeof port === "function" ? 0 : Number(port ?? 0);
  if (!(Number.isInteger(number) && number >= 0 && number < 65536)) throw coded(RangeError, "ERR_SOCKET_BAD_PORT", `options.port should be >= 0 and < 65536. Received type ${typeof port} (${port}).`);
  const address = host === "localhost" ? "127.0.0.1" : typeof host === "string" && host ? host : "::";
  return { address, family: address.includes(":") ? "IPv6" : "IPv4", port: number || ++lastFreePort };
}

/** @param {any} one @param {any} other */
const overlap = (one, other) => (typeof one === "string" ? one === other : one.port === other.port && (one.address === other.address || one.address === "::" || other.address === "::"));

/** @param {any} server */
function closeIfIdle(server) {
  const state = server[STATE];
  if (!state.isClosing || state.sockets.size > 0) return;
  state.isClosing = false;
  server.emit("close");
}

/** @this {any} */
function onSocketClose() {
  this.server[STATE].sockets.delete(this);
  if (this.server[STATE].isClosing) process.nextTick(closeIfIdle, this.server);
}

/** As in Node, this spares the connections that have been upgraded. @param {any} server */
function destroySockets(server) {
  for (const socket of server[STATE].sockets) if (EXCHANGE_ID in socket) socket.destroy();
}

class Members extends EventEmitter {
  get listening() {
    return this[STATE].address !== null;
  }

  address() {
    return this[STATE].address;
  }

  /** @param {any[]} values */
  listen(...values) {
    if (this.listening) throw coded(Error, "ERR_SERVER_ALREADY_LISTEN", "Listen method has been called more than once without closing.");
    const address = addressOf(values);
    if (typeof values.at(-1) === "function") this.once("listening", values.at(-1));
    if (listening.servers.some((other) => overlap(address, other.address()))) {
      const place = typeof address === "string" ? address : `${address.address}:${address.port}`;
      const error = coded(Error, "EADDRINUSE", `listen EADDRINUSE: address already in use ${place}`);
      process.nextTick(() => this.emit("error", Object.assign(error, { syscall: "listen", port: Object(address).port })));
      return this;
    }
    this[STATE].address = address;
    values[0]?.signal?.addEventListener("abort", () => this.close(), { once: true });
    process.nextTick(() => this.listening && this.emit("listening"));
    listening.add(this);
    return this;
  }

  /** @param {Function} [callback] */
  close(callback) {
    const error = this.listening ? undefined : coded(Error, "ERR_SERVER_NOT_RUNNING", "Server is not running.");
    if (typeof callback === "function") this.once("close", () => (error ? callback(error) : callback()));
    Object.assign(this[STATE], { address: null, isClosing: true });
    listening.remove(this);
    process.nextTick(closeIfIdle, this);
    return this;
  }

  closeAllConnections() {
    destroySockets(this);
  }

  /** A socket lasts only as long as its request, so none is idle. */
  closeIdleConnections() {}

  /** @param {Function} callback */
  getConnections(callback) {
    process.nextTick(callback, null, [...this[STATE].sockets].filter((socket) => !socket.destroyed).length);
    return this;
  }

  /** @param {number} milliseconds @param {Function} [callback] */
  setTimeout(milliseconds, callback) {
    this.timeout = milliseconds;
    return callback ? this.on("timeout", callback) : this;
  }

  ref() {
    return this;
  }

  unref() {
    return this;
  }
}

/** An async listener's rejection fails its request. @this {any} @param {unknown} error @param {string} event @param {unknown} _ @param {any} response or a handshake's socket */
function onRejection(error, event, _, response) {
  if (event === "request" && response.socket?.[EXCHANGE_ID]) abandon(response.socket[EXCHANGE_ID], response, error);
  else if (event === "upgrade" && response?.[HANDSHAKE_ID]) require("../internal/contract.js").fail(response[HANDSHAKE_ID], error);
  else void Promise.reject(error);
}

const Server = callable(
  "Server",
  /** @this {any} @param {any} [options] @param {Function} [listener] @returns {any} */
  function (options, listener) {
    if (!Members.prototype.isPrototypeOf(this ?? {})) return Reflect.construct(Server, [options, listener]);
    if (typeof options === "function") [options, listener] = [undefined, options];
    if (options && typeof options !== "object") throw wrongType("options", "of type object", options);
    EventEmitter.call(this, { captureRejections: true });
    const Response = options?.ServerResponse ?? ServerResponse;
    this[STATE] = { address: null, sockets: new Set(), Request: options?.IncomingMessage ?? IncomingMessage, makeResponse: (/** @type {unknown} */ request) => new Response(request) };
    if (listener) this.on("request", listener);
  },
  Members,
);

Server.prototype[Symbol.for("nodejs.rejection")] = onRejection;
Server.prototype[Symbol.asyncDispose] = function () {
  return new Promise((resolve, reject) => this.close((/** @type {unknown} */ error) => (error ? reject(error) : resolve(undefined))));
};
// Of these, only `timeout` applies. The rest are about connections, which the host manages.
setDefaults(Server.prototype, { timeout: 0, keepAliveTimeout: 5000, headersTimeout: 60_000, requestTimeout: 300_000, maxHeadersCount: null, maxRequestsPerSocket: 0 });

/**
 * Gives a request to a server.
 * @param {any} server
 * @param {Exchange} exchange
 * @param {boolean} mayHaveBody
 */
function serve(server, exchange, mayHaveBody) {
  const state = server[STATE];
  // A serial request that failed outside its listener is still open, and the app may clean up only when it closes.
  if (state.sockets.size > 0 && !isConcurrent()) destroySockets(server);
  const response = receive(exchange, mayHaveBody, state.Request, state.makeResponse);
  const { req: request, socket } = response;
  state.sockets.add(socket.on("close", onSocketClose));
  socket.server = server;
  try {
    if (server.timeout) socket.setTimeout(server.timeout);
    server.emit("connection", socket);
    const asksToContinue = request.headers.expect?.toLowerCase() === "100-continue";
    if (!(asksToContinue && server.emit("checkContinue", request, response))) server.emit("request", request, response);
  } catch (error) {
    abandon(exchange.id, response, error);
  }
}

/**
 * Gives a WebSocket's handshake to a server.
 * @param {any} server
 * @param {Exchange} exchange
 */
function upgrade(server, exchange) {
  if (server.listenerCount("upgrade") === 0) return serve(server, exchange, false);
  const request = require("../websocket/handshake.js")(exchange, server[STATE].Request, server.address().port ?? 0);
  const socket = Object.assign(request.socket, { server, [HANDSHAKE_ID]: exchange.id });
  server[STATE].sockets.add(socket.on("close", onSocketClose));
  server.emit("connection", socket);
  server.emit("upgrade", request, socket, Buffer.alloc(0));
}

module.exports = { Server, serve, upgrade };
