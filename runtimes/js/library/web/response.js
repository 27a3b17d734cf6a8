// Response.
"use strict";

const { Body, cloneState, setBody } = require("./body.js");
const { Headers } = require("./headers.js");
const { INTERNAL, defineInterface, missing, toDictionary } = require("./webidl.js");

/** @type {unique symbol} */
const STATE = /** @type {any} */ (require("./body.js").STATE);

/**
 * @typedef {{ type: string, url: string, redirected: boolean }} Origin
 * @typedef {import("./body.js").State & { status: number, statusText: string, origin: Origin, webSocket?: unknown }} State
 */

const BODILESS_STATUSES = [204, 205, 304];
const REDIRECT_STATUSES = [301, 302, 303, 307, 308];
const CONSTRUCTED = { type: "default", url: "", redirected: false };

/** @param {any} value */
const toUnsignedShort = (value) => +value & 0xffff;

/**
 * @param {unknown} init
 * @param {boolean} hasBody
 * @returns {State}
 */
function stateOf(init, hasBody) {
  if (init === undefined) return { content: null, isUsed: false, headers: new Headers(), status: 200, statusText: "", origin: CONSTRUCTED };
  const { headers, status: code = 200, statusText: reason = "", webSocket } = toDictionary(init, "init");
  const status = toUnsignedShort(code);
  if (webSocket && (status !== 101 || hasBody)) throw new RangeError("A response with a webSocket must have the status 101, and no body.");
  if (webSocket) return { content: null, isUsed: false, headers: new Headers(headers ?? undefined), status, statusText: "Switching Protocols", origin: CONSTRUCTED, webSocket };
  if (status < 200 || status > 599) throw new RangeError('init["status"] must be in the range of 200 to 599, inclusive.');
  if (hasBody && BODILESS_STATUSES.includes(status)) throw new TypeError(`Response constructor: Invalid response status code ${status}`);
  return { content: null, isUsed: false, headers: new Headers(headers ?? undefined), status, statusText: `${reason}`, origin: CONSTRUCTED };
}

class Response {
  /** @type {State} */
  [STATE];

  /**
   * @param {any} [body]
   * @param {any} [init]
   */
  constructor(body = null, init = undefined) {
    this[STATE] = body === INTERNAL ? init : stateOf(init, body !== null);
    if (body !== null && body !== INTERNAL) setBody(this[STATE], body);
  }

  /**
   * @param {number} status
   * @param {InstanceType<typeof Headers>} headers
   * @param {import("./body.js").Content | null} content
   * @param {Origin} origin
   */
  static received(status, headers, content, origin) {
    const statusText = require("../internal/status-codes.js")[status] ?? "";
    return new Response(INTERNAL, { content, isUsed: false, headers, status, statusText, origin });
  }

  /** @param {unknown} value @param {any} [init] */
  static json(value, init = undefined) {
    const text = JSON.stringify(value);
    if (text === undefined) throw new TypeError("Value is not JSON serializable");
    const state = stateOf(init, true);
    state.content = text;
    Headers.defaultType(state.headers, "application/json");
    return new Response(INTERNAL, state);
  }

  /** @param {unknown} url */
  static redirect(url, status = 302) {
    if (arguments.length < 1) throw missing("url");
    const location = require("./url.js").parseForFetch(url).href;
    if (!REDIRECT_STATUSES.includes(toUnsignedShort(status))) throw new RangeError(`Invalid status code ${status}`);
    return new Response(null, { status, headers: { location } });
  }

  /** The standard also freezes the headers of fetched and redirect responses, but functions rely on changing those. */
  static error() {
    return Response.received(0, Headers.freeze(new Headers()), null, { type: "error", url: "", redirected: false });
  }

  get type() {
    return this[STATE].origin.type;
  }

  get url() {
    return this[STATE].origin.url;
  }

  get redirected() {
    return this[STATE].origin.redirected;
  }

  get status() {
    return this[STATE].status;
  }

  get ok() {
    return this[STATE].status >= 200 && this[STATE].status < 300;
  }

  get statusText() {
    return this[STATE].statusText;
  }

  get headers() {
    return this[STATE].headers;
  }

  clone() {
    return new Response(INTERNAL, cloneState(this[STATE]));
  }
}

Body.mixInto(Response);
defineInterface(Response, { statics: ["error", "json", "redirect"], shown: ["status", "statusText", "headers", "body", "bodyUsed", "ok", "redirected", "type", "url"] });

module.exports = { BODILESS_STATUSES, REDIRECT_STATUSES, Response };
