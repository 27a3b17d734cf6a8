// What the http and https modules each offer. The host makes the connections, so an agent only holds its options.
"use strict";

const EventEmitter = require("../node/events.js");
const { ClientRequest } = require("./client-request.js");

/**
 * @param {string} protocol
 * @param {number} defaultPort
 */
function clientFor(protocol, defaultPort) {
  // Not a class, since older packages call it on their own instances.
  /** @this {any} @param {any} [options] @returns {any} */
  function Agent(options = {}) {
    if (!(this instanceof Agent)) return Reflect.construct(Agent, [options]);
    EventEmitter.call(this);
    const { keepAlive = false, maxSockets = Infinity } = options;
    Object.assign(this, { defaultPort, protocol, options, keepAlive, maxSockets, requests: {}, sockets: {}, freeSockets: {} });
  }
  Object.setPrototypeOf(Agent.prototype, EventEmitter.prototype);
  Agent.prototype.destroy = () => {};
  Agent.defaultMaxSockets = Infinity;

  /** @param {any[]} values a URL, options or both, and a callback */
  function request(...values) {
    const callback = typeof values.at(-1) === "function" ? values.pop() : undefined;
    const parts = values.map((value) => (typeof value === "string" || value instanceof URL ? require("../node/url.js").urlToHttpOptions(new URL(value)) : value));
    const options = Object.assign({}, ...parts);
    if ((options.protocol ?? protocol) !== protocol) {
      throw require("../internal/errors.js").coded(TypeError, "ERR_INVALID_PROTOCOL", `Protocol "${options.protocol}" not supported. Expected "${protocol}"`);
    }
    return new ClientRequest({ ...options, protocol, agent: options.agent ?? client.globalAgent }, callback);
  }

  /** @type {any} */
  const client = { Agent, globalAgent: Reflect.construct(Agent, []), request, get: (/** @type {any[]} */ ...values) => request(...values).end() };
  return client;
}

module.exports = { clientFor };
