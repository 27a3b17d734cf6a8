// One request of Node's HTTP client, with the events that packages wait for.
"use strict";

const { toBuffer, toBytes } = require("../internal/bytes.js");
const { aborted, coded, unsupported } = require("../internal/errors.js");
const Outgoing = require("../internal/outgoing.js");
const EventEmitter = require("../node/events.js");
const { checkConnectionOptions, checkServername } = require("./connection-options.js");
const { IncomingMessage, OutgoingMessage } = require("./messages.js");

const BODILESS_METHODS = ["GET", "HEAD", "DELETE", "OPTIONS", "TRACE"];

/** A placeholder for the connection, which the host owns. It keeps the inactivity timer. */
class Socket extends EventEmitter {
  #request;
  /** @type {NodeJS.Timeout | undefined} */
  #timer;
  connecting = false;
  readable = true;
  writable = true;
  destroyed = false;

  /** @param {ClientRequest} request */
  constructor(request) {
    super();
    this.#request = request;
    for (const setting of ["setKeepAlive", "setNoDelay", "ref", "unref"]) this[setting] = () => this;
  }

  /** @param {number} milliseconds @param {Function} [callback] */
  setTimeout(milliseconds, callback) {
    clearTimeout(this.#timer);
    this.#timer = milliseconds > 0 && !this.destroyed ? setTimeout(() => this.emit("timeout"), milliseconds) : undefined;
    return callback ? this.once("timeout", callback) : this;
  }

  noteActivity() {
    this.#timer?.refresh();
  }

  /** @param {Error} [error] */
  destroy(error) {
    this.destroyed = true;
    this.#request.destroy(error);
    return this.setTimeout(0);
  }
}

class ClientRequest extends OutgoingMessage {
  #url;
  #servername;
  #skipsVerifying;
  /** @type {Outgoing | undefined} */
  #outgoing;
  #release = () => {};
  /** @type {InstanceType<typeof IncomingMessage> | null} */
  res = null;
  aborted = false;
  reusedSocket = false;

  /** @param {any} options @param {Function} [callback] */
  constructor(options, callback) {
    super();
    if (typeof options === "string" || options instanceof URL) options = require("../node/url.js").urlToHttpOptions(new URL(options));
    this.protocol = options.protocol ?? "http:";
    this.host = options.hostname || options.host?.replace(/^([^:]*):\d+$/, "$1") || "localhost";
    this.method = String(options.method || "GET").toUpperCase();
    this.path = options.path || "/";
    this.agent = options.agent;
    this.#skipsVerifying = (this.agent?.options?.rejectUnauthorized ?? options.rejectUnauthorized) === false;
    if (/[^!-\xff]/.test(this.path)) throw coded(TypeError, "ERR_UNESCAPED_CHARACTERS", "Request path contains unescaped characters");
    const host = this.host.includes(":") && this.host[0] !== "[" ? `[${this.host}]` : this.host;
    this.#url = new URL(`${this.protocol}//${host}:${options.port || options.defaultPort || ""}`);
    this.#servername = this.agent?.options?.servername ?? options.servername;

    const given = options.headers ?? {};
    const flat = Array.isArray(given) ? given.flat() : Object.entries(given).flat();
    for (let index = 0; index < flat.length; index += 2) this[Array.isArray(given) ? "appendHeader" : "setHeader"](flat[index], flat[index + 1]);
    if (this.method === "CONNECT" || this.hasHeader("upgrade")) throw unsupported("A tunnel or an upgrade, as to WebSocket,", "a function has no sockets");
    if (options.auth && !this.hasHeader("authorization")) this.setHeader("Authorization", `Basic ${Buffer.from(options.auth).toString("base64")}`);
    if (!this.hasHeader("host")) this.setHeader("Host", this.#url.host);
    checkConnectionOptions(this, options, this.#url);

    this.socket = this.connection = new Socket(this);
    this.socket.on("timeout", () => this.emit("timeout")).setTimeout(options.timeout ?? this.agent?.options?.timeout);
    if (callback) this.once("response", callback);
    this.#heed(options.signal);
    process.nextTick(() => {
      if (!this.destroyed) this.emit("socket", this.socket);
      if (!this.destroyed && this.hasHeader("expect")) this.emit("continue");
    });
  }

  /** @param {AbortSignal | undefined} signal */
  #heed(signal) {
    if (!signal) return;
    const abort = () => this.destroy(aborted(signal));
    if (signal.aborted) process.nextTick(abort);
    signal.addEventListener("abort", abort);
    this.#release = () => signal.removeEventListener("abort", abort);
  }

  /** @param {boolean} hasBody */
  #start(hasBody) {
    if (this.#outgoing) return this.#outgoing;
    checkServername(this.#servername, this.getHeader("host"), this.#url);
    if (!hasBody && !BODILESS_METHODS.includes(this.method)) this.setHeader("Content-Length", 0);
    const names = this.getHeaderNames().filter((name) => name !== "expect");
    const headers = names.flatMap((name) => {
      const values = [this.getHeader(name)].flat();
      return name === "cookie" ? [name, values.join("; ")] : values.flatMap((value) => [name, String(value)]);
    });
    this.#outgoing = new Outgoing(this.method, this.#url, this.path, headers, hasBody);
    this.headersSent = true;
    // Emit outside the promise, so that an exception in a listener is not mistaken for a failed request.
    this.#outgoing.response().then((response) => process.nextTick(() => this.#receive(response)), (error) => this.#fail(error));
    return this.#outgoing;
  }

  /** @param {any} error */
  #fail(error) {
    if (error?.code === "EPROTO" && this.#skipsVerifying) error.message += "; certificates are checked even with rejectUnauthorized: false";
    this.destroy(error);
  }

  /** @param {Awaited<ReturnType<Outgoing["response"]>>} response */
  #receive({ status, headers, body }) {
    if (this.destroyed) return;
    const message = (this.res = new IncomingMessage(this.socket));
    const statusMessage = require("../internal/status-codes.js")[status] ?? "";
    Object.assign(message, { req: this, statusCode: status, statusMessage, rawHeaders: headers, headers: require("../internal/headers.js")(headers) });
    /** @param {Uint8Array | null} chunk */
    const pass = (chunk) => {
      this.socket.noteActivity();
      message.complete = chunk === null;
      message.push(chunk && toBuffer(chunk));
    };
    message._read = () => void body.next().then((chunk) => process.nextTick(pass, chunk), () => this.destroy());
    message.once("close", () => this.destroy());
    this.socket.noteActivity();
    if (!this.emit("response", message)) message.resume();
  }

  /** @param {Uint8Array} chunk @param {string} _ @param {(error?: unknown) => void} done */
  _write(chunk, _, done) {
    this.socket.noteActivity();
    Promise.try(() => chunk.length > 0 && this.#start(true).write(chunk)).then(() => done(), done);
  }

  /** @param {Function} done */
  _final(done) {
    this.#start(false).finish();
    done();
  }

  /** @param {any} [chunk] @param {any} [encoding] @param {Function} [callback] */
  end(chunk, encoding, callback) {
    const isWhole = chunk && typeof chunk !== "function" && !this.headersSent && this.writableLength === 0;
    if (isWhole && !this.hasHeader("content-length")) this.setHeader("Content-Length", toBytes(chunk, encoding).length);
    return super.end(chunk, encoding, callback);
  }

  /** @param {Error | null} error @param {Function} done */
  _destroy(error, done) {
    const { res } = this;
    this.#outgoing?.abort(error);
    this.#release();
    this.socket.destroy();
    if (res && !res.complete && !res.destroyed) {
      res.aborted = true;
      res.emit("aborted");
      res.destroy(res.listenerCount("error") > 0 ? coded(Error, "ECONNRESET", "aborted") : undefined);
    }
    done(error ?? (res || this.aborted ? null : coded(Error, "ECONNRESET", "socket hang up")));
  }

  abort() {
    if (!this.aborted) process.nextTick(() => this.emit("abort"));
    this.aborted = true;
    this.destroy();
  }

  flushHeaders() {
    this.#start(!BODILESS_METHODS.includes(this.method));
  }

  /** @param {number} milliseconds @param {Function} [callback] */
  setTimeout(milliseconds, callback) {
    this.socket.setTimeout(milliseconds);
    return callback ? this.once("timeout", callback) : this;
  }

  setNoDelay() {}

  setSocketKeepAlive() {}
}

module.exports = { ClientRequest };
