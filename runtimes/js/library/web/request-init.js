// Checks the arguments of Request's constructor. An incoming request needs none of this.
"use strict";

const { warnOnce } = require("../internal/errors.js");
const { Body, STATE, setBody } = require("./body.js");
const { Headers, TOKEN } = require("./headers.js");
const { parseForFetch } = require("./url.js");
const { toDictionary, toEnum } = require("./webidl.js");

/** @typedef {import("./request.js").State} State */

const USUAL_METHODS = ["DELETE", "GET", "HEAD", "OPTIONS", "POST", "PUT"];
const REFERRER_POLICIES = ["", "no-referrer", "no-referrer-when-downgrade", "same-origin", "origin", "strict-origin", "origin-when-cross-origin", "strict-origin-when-cross-origin", "unsafe-url"];

/** @type {(allowed: string[]) => (value: unknown) => string} */
const oneOf = (allowed) => (value) => toEnum(value, allowed, "Request constructor");

/** As in Node, `credentials`, `keepalive` and `mode` are only stored. @type {[string, (value: unknown) => unknown][]} */
const SETTINGS = Object.entries({
  cache: oneOf(["default", "no-store", "reload", "no-cache", "force-cache", "only-if-cached"]),
  credentials: oneOf(["omit", "same-origin", "include"]),
  duplex: oneOf(["half"]),
  integrity: (/** @type {unknown} */ value) => `${value}`,
  keepalive: Boolean,
  mode: oneOf(["same-origin", "no-cors", "cors"]),
  redirect: oneOf(["follow", "manual", "error"]),
  referrer: (/** @type {unknown} */ value) => `${value}` && parseForFetch(value).href,
  referrerPolicy: oneOf(REFERRER_POLICIES),
});

/** @param {unknown} input */
function checkedUrl(input) {
  const { href, username, password } = parseForFetch(input);
  if (username || password) throw new TypeError("Request cannot be constructed from a URL that includes credentials");
  return href;
}

/** @param {unknown} method */
function checkedMethod(method) {
  const text = `${method}`;
  if (!TOKEN.test(text)) throw new TypeError(`'${text}' is not a valid HTTP method.`);
  const upper = text.toUpperCase();
  if (["CONNECT", "TRACE", "TRACK"].includes(upper)) throw new TypeError(`'${text}' HTTP method is unsupported.`);
  return USUAL_METHODS.includes(upper) ? upper : text;
}

/**
 * @param {State["settings"]} inherited
 * @param {Record<string, any>} init
 * @param {boolean} isLenient
 */
function settingsOf(inherited, init, isLenient) {
  const given = [];
  for (const [name, convert] of SETTINGS) {
    const value = init[name];
    if (value === undefined || (isLenient && value === null)) continue;
    try {
      given.push([name, convert(value)]);
    } catch (error) {
      if (!isLenient || name === "redirect") throw error;
      warnOnce(`fetch's option ${name}`, "has an invalid value, and is ignored");
    }
  }
  const isChanged = given.length > 0 || ["body", "headers", "method", "signal", "window"].some((name) => init[name] !== undefined);
  // A request that has been changed no longer comes from the original's referrer.
  return isChanged ? { ...inherited, referrer: "about:client", referrerPolicy: "", ...Object.fromEntries(given) } : inherited;
}

/** Node takes any object that acts as a signal. @param {any} signal */
function checkedSignal(signal) {
  if (signal === null) return undefined;
  if (typeof signal.aborted === "boolean" && typeof signal.addEventListener === "function") return signal;
  throw new TypeError("Failed to construct 'Request': member signal is not of type AbortSignal.");
}

/** @param {State} state @param {any} body */
function checkSettings({ method, settings }, body) {
  if (settings.cache === "only-if-cached" && settings.mode !== "same-origin") throw new TypeError("'only-if-cached' can be set only with 'same-origin' mode");
  if (settings.mode === "no-cors" && !["GET", "HEAD", "POST"].includes(method)) throw new TypeError(`'${method}' is unsupported in no-cors mode.`);
  if (body?.getReader && settings.keepalive) throw new TypeError("A request with keepalive cannot have a stream as its body.");
}

/**
 * @param {any} input
 * @param {unknown} options
 * @param {State["settings"]} defaults
 * @param {boolean} isLenient whether to pass over mistakes in the settings that are meant for browsers
 * @returns {State}
 */
module.exports = function stateOf(input, options, defaults, isLenient) {
  const init = toDictionary(options, "init");
  /** @type {State | undefined} */
  const original = input?.[STATE]?.method ? input[STATE] : undefined;
  const url = original?.url ?? checkedUrl(input);
  const method = init.method === undefined || (isLenient && init.method === null) ? (original?.method ?? "GET") : checkedMethod(init.method);
  const settings = options ? settingsOf(original?.settings ?? defaults, init, isLenient) : (original?.settings ?? defaults);
  if (init.window !== undefined && init.window !== null) throw new TypeError("'window' option must be null");

  const headers = original && !init.headers ? Headers.clone(original.headers) : new Headers(init.headers ?? undefined);
  const cause = init.signal === undefined ? (original?.cause ?? {}) : { signal: checkedSignal(init.signal) };
  /** @type {State} */
  const state = { content: null, isUsed: false, headers, method, url, settings, cause, signal: undefined, dispatcher: init.dispatcher ?? original?.dispatcher };

  const body = original && options === input ? null : (init.body ?? null);
  const inheritsBody = body === null && original !== undefined && original.content !== null;
  if ((body !== null || inheritsBody) && (method === "GET" || method === "HEAD")) throw new TypeError("Request with GET/HEAD method cannot have body.");
  if (!isLenient) checkSettings(state, body);
  if (body !== null) setBody(state, body);
  if (inheritsBody) state.content = Body.take(input);
  return state;
};
