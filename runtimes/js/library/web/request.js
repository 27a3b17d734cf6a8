// Request.
"use strict";

const { Body, cloneState } = require("./body.js");
const { INTERNAL, defineAttribute, defineInterface, missing } = require("./webidl.js");

/** @type {unique symbol} */
const STATE = /** @type {any} */ (require("./body.js").STATE);

/**
 * What aborts a request and its copies: a signal that was given, or the leaving of an incoming request's caller.
 * @typedef {{ signal?: any, exchange?: number, controller?: { abort(): void } }} Cause
 */

/**
 * @typedef {object} Fields
 * @property {string} method
 * @property {string} url
 * @property {Record<string, any>} settings
 * @property {Cause} cause
 * @property {unknown} signal the request's own, which follows the cause
 * @property {unknown} dispatcher
 * @typedef {import("./body.js").State & Fields} State
 */

const DEFAULTS = {
  destination: "",
  referrer: "about:client",
  referrerPolicy: "",
  mode: "cors",
  credentials: "same-origin",
  cache: "default",
  redirect: "follow",
  integrity: "",
  keepalive: false,
  isReloadNavigation: false,
  isHistoryNavigation: false,
  duplex: "half",
};

/**
 * The caller is watched only once something needs to know.
 * @param {Cause} cause
 */
function signalOf(cause) {
  if (cause.signal || cause.exchange === undefined) return cause.signal;
  const controller = (cause.controller = new (require("./abort.js").AbortController)());
  if (cause.exchange) require("../internal/native.js").group("io").watchCaller(cause.exchange, () => controller.abort());
  return (cause.signal = controller.signal);
}

class Request {
  /** @type {State} */
  [STATE];

  /**
   * @param {any} input
   * @param {any} [init]
   */
  constructor(input, init = undefined) {
    if (input === undefined) throw missing("input");
    this[STATE] = input === INTERNAL ? init : require("./request-init.js")(input, init, DEFAULTS, false);
  }

  /**
   * Creates an incoming request, which the host has already validated.
   * @param {string} method
   * @param {string} url
   * @param {State["headers"]} headers
   * @param {import("./body.js").Content | null} content
   */
  static incoming(method, url, headers, content, exchange = 0) {
    return new Request(INTERNAL, { content, isUsed: false, headers, method, url, settings: DEFAULTS, cause: { exchange }, signal: undefined, dispatcher: undefined });
  }

  /**
   * Creates the request that `fetch` sends. Functions rely on its taking settings that the constructor refuses, and the
   * index that `urls.map(fetch)` passes.
   * @param {unknown} input
   * @param {unknown} init
   */
  static outgoing(input, init) {
    return new Request(INTERNAL, require("./request-init.js")(input, typeof init === "number" ? undefined : init, DEFAULTS, true));
  }

  /** @param {Request} request */
  static optionsOf(request) {
    const { cause, settings, dispatcher } = request[STATE];
    return { signal: signalOf(cause), settings, dispatcher };
  }

  /**
   * Aborts the signal of an incoming request whose caller has gone.
   * @param {Request} request
   */
  static abandon(request) {
    const { cause } = request[STATE];
    signalOf(cause);
    cause.controller?.abort();
  }

  get method() {
    return this[STATE].method;
  }

  get url() {
    return this[STATE].url;
  }

  get headers() {
    return this[STATE].headers;
  }

  get signal() {
    return (this[STATE].signal ??= require("./abort.js").follow(signalOf(this[STATE].cause)));
  }

  clone() {
    return new Request(INTERNAL, { ...cloneState(this[STATE]), signal: undefined });
  }
}

for (const name of Object.keys(DEFAULTS)) defineAttribute(Request, name, (request) => request[STATE].settings[name]);
Body.mixInto(Request);
defineInterface(Request, { shown: ["method", "url", "headers", ...Object.keys(DEFAULTS).slice(0, -1), "signal"] });

module.exports = { Request };
