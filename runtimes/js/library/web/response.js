// Response.
"use strict";

const { Body } = require("./body.js");
const { Headers } = require("./headers.js");

const BODILESS_STATUSES = [204, 205, 304];
const REDIRECT_STATUSES = [301, 302, 303, 307, 308];

class Response extends Body {
  #status;
  #statusText;
  #origin = { type: "default", url: "", redirected: false };

  /**
   * @param {any} [body]
   * @param {any} [init]
   */
  constructor(body = null, init = undefined) {
    super(body, new Headers(init?.headers ?? undefined));
    this.#status = init?.status === undefined ? 200 : Math.trunc(init.status);
    this.#statusText = String(init?.statusText ?? "");
    if (!(this.#status >= 200 && this.#status <= 599)) throw new RangeError('init["status"] must be in the range of 200 to 599, inclusive.');
    if (body !== null && BODILESS_STATUSES.includes(this.#status)) throw new TypeError(`Response constructor: Invalid response status code ${this.#status}`);
  }

  /**
   * @param {number} status
   * @param {InstanceType<typeof Headers>} headers
   * @param {import("./body.js").Content | null} content
   * @param {{ type: string, url: string, redirected: boolean }} origin
   */
  static received(status, headers, content, origin) {
    const response = new Response(null, { headers, statusText: require("../internal/status-codes.js")[status] });
    response.#status = status;
    response.#origin = origin;
    return Body.fill(response, content);
  }

  /** @param {unknown} value @param {any} [init] */
  static json(value, init) {
    const text = JSON.stringify(value);
    if (text === undefined) throw new TypeError("Value is not JSON serializable");
    const headers = new Headers(init?.headers ?? undefined);
    Headers.defaultType(headers, "application/json");
    return new Response(text, { status: init?.status, statusText: init?.statusText, headers });
  }

  /** @param {string | URL} url */
  static redirect(url, status = 302) {
    if (!REDIRECT_STATUSES.includes(status)) throw new RangeError(`Invalid status code ${status}`);
    return new Response(null, { status, headers: { location: new URL(url).href } });
  }

  static error() {
    return Response.received(0, new Headers(), null, { type: "error", url: "", redirected: false });
  }

  get status() {
    return this.#status;
  }

  get statusText() {
    return this.#statusText;
  }

  get ok() {
    return this.#status >= 200 && this.#status < 300;
  }

  get type() {
    return this.#origin.type;
  }

  get url() {
    return this.#origin.url;
  }

  get redirected() {
    return this.#origin.redirected;
  }

  clone() {
    const clone = Response.received(this.#status, this.headers, null, this.#origin);
    clone.#statusText = this.#statusText;
    return Body.share(this, clone);
  }

  [Symbol.for("nodejs.util.inspect.custom")]() {
    return { status: this.status, statusText: this.statusText, headers: this.headers, url: this.url };
  }

  get [Symbol.toStringTag]() {
    return "Response";
  }
}

module.exports = { BODILESS_STATUSES, REDIRECT_STATUSES, Response };
