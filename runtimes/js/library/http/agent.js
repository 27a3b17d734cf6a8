// Node's Agent: a pool of sockets, by the name of their destination. Proxy agents and others override its methods, so
// those have Node's names and call each other in Node's order. Requests that the host sends do not pass through here.
"use strict";

const { wrongValue } = require("../internal/errors.js");
const EventEmitter = require("../node/events.js");

/** A socket is given up this long before the server says that it would close it. */
const KEEP_ALIVE_MARGIN_MILLISECONDS = 1000;
/** The options that tell one kind of connection from another. */
const OF_CONNECTION = ["host", "port", "localAddress", "family", "socketPath"];
const OF_TLS = ["servername", "rejectUnauthorized", "ca", "cert", "key", "pfx", "crl", "ciphers", "minVersion", "maxVersion", "secureProtocol", "secureContext", "checkServerIdentity"];

/** The options of each request that waits for a socket. @type {WeakMap<object, any>} */
const waitingOptions = new WeakMap();
/** Numbers for the options that have no text of their own. @type {WeakMap<object, number>} */
const identities = new WeakMap();
let lastIdentity = 0;

/** @param {any} value @returns {string} */
function textOf(value) {
  if (Array.isArray(value)) return value.map(textOf).join();
  if (value instanceof Uint8Array) return require("../internal/bytes.js").decode(value, "latin1");
  if (Object(value) !== value) return String(value ?? "");
  if (!identities.has(value)) identities.set(value, ++lastIdentity);
  return `#${identities.get(value)}`;
}

/**
 * Removes an item from one of an agent's lists, and the list once it is empty.
 * @param {Record<string, any[]>} lists
 * @param {string} name
 * @param {unknown} item
 */
function remove(lists, name, item) {
  const index = lists[name]?.indexOf(item) ?? -1;
  if (index >= 0) lists[name].splice(index, 1);
  if (lists[name]?.length === 0) delete lists[name];
  return item;
}

/**
 * Returns a request's options under the agent's. The name to verify defaults to the Host header's, unless that is an address.
 * @param {any} agent
 * @param {any} request
 * @param {any} given
 */
function optionsFor(agent, request, given) {
  const options = { ...given, ...agent.options };
  const name = String(request.getHeader("host") ?? options.host).replace(/:\d+$/, "");
  options.servername ??= /^\[|^[\d.]+$/.test(name) ? "" : name;
  return Object.assign(options, { path: options.socketPath ?? null });
}

/** An idle socket's error only closes it. */
function ignore() {}

/**
 * Gives a socket that has served its request to the next one, or keeps it, or closes it.
 * @this {any}
 * @param {any} socket
 * @param {any} options
 */
function onFree(socket, options) {
  const name = this.getName(options);
  if (socket.writable && this.requests[name]) return void /** @type {any} */ (remove(this.requests, name, this.requests[name][0])).onSocket(socket);
  const hasRoom = (this.freeSockets[name]?.length ?? 0) < this.maxFreeSockets && Object.keys(this.requests).length === 0;
  if (!socket.writable || !this.keepAlive || !hasRoom || !this.keepSocketAlive(socket)) return void socket.destroy();
  socket._httpMessage = null;
  remove(this.sockets, name, socket);
  (this.freeSockets[name] ??= []).push(socket.on("error", ignore));
}

/**
 * Counts a new socket as the agent's until it closes or is taken over.
 * @param {any} agent
 * @param {any} socket
 * @param {any} options
 */
function adopt(agent, socket, options) {
  const name = agent.getName(options);
  const leave = () => {
    for (const [event, listener] of listeners) socket.off(event, listener);
    agent.totalSocketCount--;
    agent.removeSocket(socket, options);
  };
  const listeners = Object.entries({
    close: leave,
    agentRemove: leave,
    free: () => agent.emit("free", socket, options),
    timeout: () => agent.freeSockets[name]?.includes(socket) && socket.destroy(),
  });
  for (const [event, listener] of listeners) socket.on(event, listener);
  (agent.sockets[name] ??= []).push(socket);
  agent.totalSocketCount++;
}

/** @type {(agent: any, name: string) => boolean} */
const mayConnect = (agent, name) => (agent.sockets[name]?.length ?? 0) < agent.maxSockets && agent.totalSocketCount < agent.maxTotalSockets;

/** @type {(agent: any, request: any, options: any) => void} */
const connect = (agent, request, options) => agent.createSocket(request, options, (/** @type {unknown} */ error, /** @type {unknown} */ socket) => request.onSocket(socket, error));

/** @type {ThisType<any> & Record<string, (...values: any[]) => unknown>} */
const METHODS = {
  getName(options = {}) {
    return OF_CONNECTION.map((name) => textOf(options[name])).join(":");
  },

  addRequest(request, given) {
    const options = optionsFor(this, request, given);
    const name = this.getName(options);
    const socket = this.freeSockets[name]?.[this.scheduling === "fifo" ? "find" : "findLast"]((/** @type {any} */ idle) => idle.writable);
    if (socket) {
      (this.sockets[name] ??= []).push(remove(this.freeSockets, name, socket));
      this.reuseSocket(socket, request);
      request.onSocket(socket);
    } else if (mayConnect(this, name)) {
      connect(this, request, options);
    } else {
      waitingOptions.set(request, options);
      (this.requests[name] ??= []).push(request);
      // An idle connection to another host must not hold the last place.
      if (this.totalSocketCount >= this.maxTotalSockets) Object.values(this.freeSockets).flat()[0]?.destroy();
    }
  },

  createSocket(request, given, callback) {
    const options = optionsFor(this, request, given);
    Object.assign(options, { _agentKey: this.getName(options), keepAlive: this.keepAlive, keepAliveInitialDelay: this.keepAliveMsecs });
    whenConnectionIsMade((done) => this.createConnection(options, done), (error, socket) => {
      if (!error) adopt(this, socket, options);
      callback(error, socket);
    });
  },

  createConnection(...values) {
    return require("../node/net.js").connect(...values);
  },

  removeSocket(socket, options) {
    for (const lists of [this.sockets, this.freeSockets]) remove(lists, this.getName(options), socket);
    const name = Object.keys(this.requests).find((waiting) => mayConnect(this, waiting));
    const request = name && remove(this.requests, name, this.requests[name][0]);
    if (request) connect(this, request, waitingOptions.get(request));
  },

  keepSocketAlive(socket) {
    const [, seconds] = /^timeout=(\d+)/.exec(socket._httpMessage?.res?.headers["keep-alive"]) ?? [];
    const allowed = seconds ? Number(seconds) * 1000 - KEEP_ALIVE_MARGIN_MILLISECONDS : Infinity;
    const timeout = Math.min(allowed, this.options.timeout || Infinity);
    if (timeout <= 0) return false;
    socket.setKeepAlive?.(true, this.keepAliveMsecs);
    socket.setTimeout?.(timeout === Infinity ? 0 : timeout);
    socket.unref?.();
    return true;
  },

  reuseSocket(socket, request) {
    request.reusedSocket = true;
    socket.off("error", ignore).setTimeout?.(this.options.timeout || 0);
    socket.ref?.();
  },

  destroy() {
    for (const socket of [this.freeSockets, this.sockets].flatMap((lists) => Object.values(lists).flat())) socket.destroy();
  },
};

/**
 * A `createConnection` may return its socket, pass it to a callback, or both. This calls back once.
 * @param {(done: (error: unknown, socket?: any) => void) => any} create
 * @param {(error: unknown, socket?: any) => void} callback
 */
function whenConnectionIsMade(create, callback) {
  let isDone = false;
  /** @type {typeof callback} */
  const done = (error, socket) => {
    if (isDone) return;
    isDone = true;
    callback(error, socket);
  };
  const socket = create(done);
  if (socket) done(null, socket);
}

/**
 * The agents are not classes, since older packages call them on their own instances.
 * @param {Function} Base
 * @param {string} protocol
 * @param {number} defaultPort
 * @param {object} methods
 * @returns {any}
 */
function defineAgent(Base, protocol, defaultPort, methods) {
  /** @this {any} @param {any} [given] @returns {any} */
  function Agent(given) {
    if (!(this instanceof Agent)) return Reflect.construct(Agent, [given]);
    EventEmitter.call(this);
    const options = { noDelay: true, ...given };
    const { keepAlive = false, keepAliveMsecs = 1000, maxSockets, maxFreeSockets, maxTotalSockets = Infinity, scheduling = "lifo" } = options;
    if (scheduling !== "lifo" && scheduling !== "fifo") throw wrongValue("scheduling", scheduling);
    const limits = { maxSockets: maxSockets || HttpAgent.defaultMaxSockets, maxFreeSockets: maxFreeSockets || 256, maxTotalSockets };
    const pool = { requests: {}, sockets: {}, freeSockets: {}, totalSocketCount: 0 };
    Object.assign(this, { defaultPort: options.defaultPort || defaultPort, protocol: options.protocol || protocol, options, keepAlive, keepAliveMsecs, scheduling }, limits, pool);
    EventEmitter.prototype.on.call(this, "free", onFree);
  }
  Object.setPrototypeOf(Agent, Base);
  Object.setPrototypeOf(Object.assign(Agent.prototype, methods), Base.prototype);
  return Agent;
}

const HttpAgent = Object.assign(defineAgent(EventEmitter, "http:", 80, METHODS), { defaultMaxSockets: Infinity });

const HttpsAgent = defineAgent(HttpAgent, "https:", 443, {
  getName: (/** @type {any} */ options = {}) => [...OF_CONNECTION, ...OF_TLS].map((name) => textOf(options[name])).join(":"),
  /** @param {any[]} values options, or a port, a host and options */
  createConnection(...values) {
    const [port, host] = ["number", "string"].map((type) => values.find((value) => typeof value === type));
    return require("../node/tls.js").connect({ port, host, ...values.find((value) => typeof value === "object") });
  },
});

const OWN_CONNECTORS = [HttpAgent, HttpsAgent].map((Agent) => Agent.prototype.createConnection);

/**
 * Whether an agent, or a patch to its class, has a say in how connections are made.
 * @param {any} agent
 */
const connectsItself = (agent) => agent.addRequest !== METHODS.addRequest || agent.createSocket !== METHODS.createSocket || !OWN_CONNECTORS.includes(agent.createConnection);

module.exports = { HttpAgent, HttpsAgent, connectsItself, optionsFor, whenConnectionIsMade };
