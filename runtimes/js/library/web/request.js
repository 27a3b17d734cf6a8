// Request.
"use strict";

const { Body } = require("./body.js");
const { Headers, TOKEN } = require("./headers.js");

const USUAL_METHODS = ["DELETE", "GET", "HEAD", "OPTIONS", "POST", "PUT"];
/** As in Node, `credentials`, `keepalive` and `mode` are only stored. */
const SETTINGS = { cache: "default", credentials: "same-origin", integrity: "", keepalive: false, mode: "cors", redirect: "follow", referrer: "about:client", referrerPolicy: "" };
const TRUSTED = Symbol();

/** @param {unknown} input */
function checkedUrl(input) {
  const url = require("./url.js").URL.parse(input);
  if (!url) throw new TypeError(`Failed to parse URL from ${input}`);
  if (/^[^/]*\/\/[^/?#]*@/.test(String(url))) throw new TypeError("Request cannot be constructed from a URL that includes credentials");
  return String(url);
}

/** @param {unknown} method */
function checkedMethod(method) {
  const text = String(method);
  if (!TOKEN.test(text) || /^(?:connect|trace|track)$/i.test(text)) throw new TypeError(`'${text}' HTTP method is unsupported.`);
  return USUAL_METHODS.includes(text.toUpperCase()) ? text.toUpperCase() : text;
}

/** @typedef {{ controller?: AbortController, exchange?: number }} Caller */

/** @param {Caller} caller */
function signalOf(caller) {
  if (!caller.controller) {
    const controller = (caller.controller = new AbortController());
    if (caller.exchange) require("../internal/native.js").group("io").watchCaller(caller.exchange, () => controller.abort());
  }
  return caller.controller.signal;
}

class Request extends Body {
  #url = "";
  #method = "GET";
  /** @type {Record<string, any>} */
  #settings = SETTINGS;
  /** @type {AbortSignal | undefined} */
  #signal;
  /** An incoming request shares this with its copies. @type {Caller | undefined} */
  #caller;
  /** @type {unknown} */
  #dispatcher;

  /**
   * @param {any} input
   * @param {any} [init]
   */
  constructor(input, init = undefined) {
    const original = input instanceof Request ? input : undefined;
    const inheritsBody = input === TRUSTED || (original && init === original);
    super(inheritsBody ? null : init?.body, input === TRUSTED ? init : new Headers(init?.headers ?? original?.headers));
    if (input === TRUSTED) return;

    this.#url = original ? original.#url : checkedUrl(input);
    this.#method = checkedMethod(init?.method ?? original?.method ?? "GET");
    this.#signal = init?.signal === undefined && original ? original.#signal : (init?.signal ?? undefined);
    if (init?.signal === undefined && original) this.#caller = original.#caller;
    this.#dispatcher = init?.dispatcher ?? (original && original.#dispatcher);
    /** @type {Record<string, any>} */
    const inherited = original ? original.#settings : SETTINGS;
    this.#settings = init ? Object.fromEntries(Object.keys(SETTINGS).map((name) => [name, init[name] ?? inherited[name]])) : inherited;
    if (this.#signal && typeof this.#signal.aborted !== "boolean") throw new TypeError("Request: signal must be an AbortSignal");
    if (!["follow", "manual", "error"].includes(this.#settings.redirect)) throw new TypeError("Request: redirect must be follow, manual or error");

    const source = original && Body.isNull(this) ? original : this;
    if (!Body.isNull(source) && ["GET", "HEAD"].includes(this.#method)) throw new TypeError("Request with GET/HEAD method cannot have body.");
    if (source !== this) Body.fill(this, Body.take(source));
  }

  static {
    for (const name of Object.keys(SETTINGS)) {
      Object.defineProperty(Request.prototype, name, {
        configurable: true,
        /** @this {Request} */
        get() {
          return this.#settings[name];
        },
      });
    }
  }

  /**
   * Creates an incoming request, which the host has already validated.
   * @param {string} method
   * @param {string} url
   * @param {InstanceType<typeof Headers>} headers
   * @param {import("./body.js").Content | null} content
   * @param {number} [exchange] whose caller is watched once the signal of the request, or of a copy, is needed
   */
  static incoming(method, url, headers, content, exchange) {
    const request = new Request(TRUSTED, headers);
    request.#method = method;
    request.#url = url;
    request.#caller = { exchange };
    return Body.fill(request, content);
  }

  /** @param {Request} request */
  static optionsOf(request) {
    return { signal: request.#signal ?? (request.#caller && signalOf(request.#caller)), settings: request.#settings, dispatcher: request.#dispatcher };
  }

  /**
   * Aborts the signal of an incoming request whose caller has gone.
   * @param {Request} request
   */
  static abandon(request) {
    ((request.#caller ??= {}).controller ??= new AbortController()).abort();
  }

  get url() {
    return this.#url;
  }

  get method() {
    return this.#method;
  }

  get signal() {
    return (this.#signal ??= signalOf((this.#caller ??= {})));
  }

  get destination() {
    return "";
  }

  get duplex() {
    return "half";
  }

  clone() {
    const clone = Request.incoming(this.#method, this.#url, new Headers(this.headers), null);
    clone.#settings = this.#settings;
    clone.#signal = this.#signal;
    clone.#caller = this.#caller;
    clone.#dispatcher = this.#dispatcher;
    return Body.share(this, clone);
  }

  [Symbol.for("nodejs.util.inspect.custom")]() {
    return { method: this.method, url: this.url, headers: this.headers };
  }

  get [Symbol.toStringTag]() {
    return "Request";
  }
}

module.exports = { Request };
