// What the http and https modules each offer.
"use strict";

const { ClientRequest, optionsOf } = require("./client-request.js");

/**
 * @param {string} protocol
 * @param {any} Agent
 */
function clientFor(protocol, Agent) {
  /** @param {any[]} values a URL, options or both, and a callback */
  function request(...values) {
    const callback = typeof values.at(-1) === "function" ? values.pop() : undefined;
    const options = Object.assign({}, ...values.map(optionsOf));
    if ((options.protocol ?? protocol) !== protocol) {
      throw require("../internal/errors.js").coded(TypeError, "ERR_INVALID_PROTOCOL", `Protocol "${options.protocol}" not supported. Expected "${protocol}"`);
    }
    return new ClientRequest({ ...options, protocol }, callback);
  }

  return { Agent, globalAgent: new Agent({ keepAlive: true }), request, get: (/** @type {any[]} */ ...values) => request(...values).end() };
}

module.exports = { clientFor };
