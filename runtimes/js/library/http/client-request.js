// One request of Node's HTTP client, with the events that packages wait for. route.js chooses what carries it.
"use strict";

const { toBytes } = require("../internal/bytes.js");
const { aborted, coded, wrongType } = require("../internal/errors.js");
const { AsyncResource } = require("../node/async_hooks.js");
const { TOKEN } = require("../web/headers.js");
const { optionsFor, whenConnectionIsMade } = require("./agent.js");
const { OutgoingMessage } = require("./messages.js");
const { OverHost } = require("./over-host.js");
const { Receiver } = require("./receiver.js");
const { needsSocket, socketCanServe } = require("./route.js");

const BODILESS_METHODS = ["GET", "HEAD", "DELETE", "OPTIONS", "TRACE", "CONNECT"];

/** @param {any} value a URL or options */
const optionsOf = (value) => (typeof value === "string" || value instanceof URL ? require("../node/url.js").urlToHttpOptions(new URL(value)) : value);

/** @param {any} options @param {boolean} isSecure */
function agentOf({ agent, createConnection }, isSecure) {
  const client = isSecure ? require("../node/https.js") : require("../node/http.js");
  if (agent === false) return new client.Agent();
  if (agent && typeof agent.addRequest !== "function") throw wrongType("options.agent", "an Agent, undefined or false", agent);
  return agent ?? (typeof createConnection === "function" ? undefined : client.globalAgent);
}

/**
 * Reads a field that an agent holds itself. Proxy agents have getters that guess from Node's stack trace.
 * @type {(agent: any, name: string) => any}
 */
const ownField = (agent, name) => agent && Object.getOwnPropertyDescriptor(agent, name)?.value;

class ClientRequest extends OutgoingMessage {
  #url;
  /** What an agent or `createConnection` is given. */
  #options;
  /** A kept socket's events would otherwise run in the context of the request that opened it. */
  #context = new AsyncResource();
  /** @type {InstanceType<typeof OverHost> | InstanceType<typeof import("./over-socket.js").OverSocket> | undefined} */
  #transport;
  /** The writes that wait for the transport, until it is ready. @type {(() => void)[] | undefined} */
  #waiting = [];
  /** @type {boolean | undefined} */
  #hasBody;
  #isStarted = false;
  /** @type {InstanceType<typeof OverHost>["socket"] | undefined} */
  #placeholder;
  #onTimeout = () => this.emit("timeout");
  #release = () => {};
  /** @type {any} */
  res = null;
  /** @type {any} */
  socket = null;
  aborted = false;
  reusedSocket = false;
  chunkedEncoding = false;

  /** @param {any} input a URL or options @param {Function} [callback] */
  constructor(input, callback) {
    super();
    const options = optionsOf(input);
    const isSecure = (this.protocol = options.protocol ?? "http:") === "https:";
    const agent = (this.agent = agentOf(options, isSecure));
    this.host = options.hostname || options.host?.replace(/^([^:]*):\d+$/, "$1") || "localhost";
    this.method = String(options.method || "GET").toUpperCase();
    this.path = options.path || "/";
    this.timeout = options.timeout ?? agent?.options?.timeout;
    this.maxHeaderSize = options.maxHeaderSize;
    this.insecureHTTPParser = options.insecureHTTPParser;
    this.shouldKeepAlive = Boolean(agent?.keepAlive || agent?.maxSockets < Infinity);
    if (!TOKEN.test(this.method)) throw coded(TypeError, "ERR_INVALID_HTTP_TOKEN", `Method must be a valid HTTP token ["${options.method}"]`);
    if (/[^!-\xff]/.test(this.path)) throw coded(TypeError, "ERR_UNESCAPED_CHARACTERS", "Request path contains unescaped characters");

    const agentPort = (ownField(agent, "protocol") ?? this.protocol) === this.protocol && ownField(agent, "defaultPort");
    const port = options.port || options.defaultPort || agentPort || (isSecure ? 443 : 80);
    const host = this.host.replace(/^\[(.*)\]$/, "$1");
    this.#url = new URL(`${this.protocol}//${host.includes(":") ? `[${host}]` : host}:${port}`);
    this.#options = { ...options, host, port, path: options.socketPath, protocol: this.protocol, secureEndpoint: isSecure, signal: undefined };
    this.#setHeaders(options);

    if (callback) this.once("response", callback);
    if (needsSocket(this, options, this.#url)) this.#askForSocket();
    else this.#useHost();
    this.#heed(options.signal);
  }

  get connection() {
    return this.socket;
  }

  /** @param {any} options */
  #setHeaders({ headers, auth, setHost = true }) {
    const flat = Array.isArray(headers) ? headers.flat() : Object.entries(headers ?? {}).flat();
    for (let index = 0; index < flat.length; index += 2) this[Array.isArray(headers) ? "appendHeader" : "setHeader"](flat[index], flat[index + 1]);
    if (setHost && !this.hasHeader("host")) this.setHeader("Host", this.#url.host);
    if (auth && !this.hasHeader("authorization")) this.setHeader("Authorization", `Basic ${Buffer.from(auth).toString("base64")}`);
  }

  /** @param {AbortSignal | undefined} signal */
  #heed(signal) {
    if (!signal) return;
    const abort = () => this.destroy(aborted(signal));
    if (signal.aborted) this.destroy(aborted(signal));
    else signal.addEventListener("abort", abort);
    this.#release = () => signal.removeEventListener("abort", abort);
  }

  #useHost() {
    const transport = (this.#transport = new OverHost(this, this.#url, this.#options.secureEndpoint && this.#tlsOptions(), new Receiver(this)));
    this.socket = transport.socket;
    transport.whenAdmitted(() => this.#soon(() => {
      if (this.destroyed) return;
      this.#announce(transport.socket);
      const checksCertificate = this.#options.secureEndpoint && transport.socket.listenerCount("secureConnect") > 0;
      if (checksCertificate && !this.destroyed && socketCanServe("A listener for secureConnect", this.#url)) return this.#leaveHost(transport);
      this.#flush();
      if (!this.destroyed && this.hasHeader("expect")) this.emit("continue");
    }));
  }

  #tlsOptions() {
    const options = optionsFor(this.agent ?? {}, this, this.#options);
    // A proxy that copies its request's headers does not mean to verify its own name.
    const isCopied = !(this.agent?.options?.servername ?? this.#options.servername) && this.getHeader("host") === require("../internal/contract.js").incomingHost();
    return { ...options, servername: isCopied || options.servername === this.#url.hostname ? undefined : options.servername || undefined };
  }

  /**
   * Only a new connection has a handshake to show, so this one is not shared.
   * @param {InstanceType<typeof OverHost>} transport
   */
  #leaveHost(transport) {
    transport.close(undefined);
    this.#placeholder = transport.socket;
    this.shouldKeepAlive = false;
    try {
      this.onSocket(require("../node/tls.js").connect(optionsFor(this.agent ?? {}, this, this.#options)));
    } catch (error) {
      this.destroy(error);
    }
  }

  #askForSocket() {
    const expected = ownField(this.agent, "protocol") ?? this.protocol;
    if (expected !== this.protocol) throw coded(TypeError, "ERR_INVALID_PROTOCOL", `Protocol "${this.protocol}" not supported. Expected "${expected}"`);
    if (this.agent) this.agent.addRequest(this, this.#options);
    else whenConnectionIsMade((done) => this.#options.createConnection(this.#options, done), (error, socket) => this.onSocket(socket, error));
    if (this.hasHeader("expect")) this.#soon(() => this.flushHeaders());
  }

  /**
   * Agents call this with the request's socket, or with why there is none.
   * @param {any} socket
   * @param {unknown} [error]
   */
  onSocket(socket, error) {
    if (error) return void this.destroy(error);
    if (this.destroyed) return void socket.on("error", () => {}).destroy();
    const { OverSocket } = require("./over-socket.js");
    this.#transport = new OverSocket(this, socket, new Receiver(this), (listener) => this.#context.bind(listener));
    this.#placeholder?.follow(socket);
    this.#soon(() => {
      if (!this.destroyed) this.#announce(socket);
      this.#flush();
    });
  }

  /** @param {() => void} work */
  #soon(work) {
    process.nextTick(this.#context.bind(work));
  }

  /** @param {any} socket */
  #announce(socket) {
    this.socket = socket.on("timeout", this.#onTimeout);
    if (this.timeout !== undefined) socket.setTimeout?.(this.timeout);
    if (!this.#placeholder) this.emit("socket", socket);
  }

  #flush() {
    const waiting = this.#waiting ?? [];
    this.#waiting = undefined;
    for (const step of waiting) this.#whenReady(step);
  }

  /** @param {() => void} step */
  #whenReady(step) {
    if (this.#waiting) return void this.#waiting.push(step);
    try {
      if (!this.destroyed) step();
    } catch (error) {
      this.destroy(error);
    }
  }

  /** Fixes the head. Proxy agents call this after they have changed it. */
  _implicitHeader() {
    const hasBody = (this.#hasBody ??= !BODILESS_METHODS.includes(this.method));
    const lines = this.getRawHeaderNames().flatMap((name) => {
      const values = [this.getHeader(name)].flat();
      return (/^cookie$/i.test(name) ? [values.join("; ")] : values).map((value) => `${name}: ${value}`);
    });
    if (this.hasHeader("connection")) this.shouldKeepAlive = !/\bclose\b/i.test(this.getHeader("connection"));
    else lines.push(`Connection: ${this.shouldKeepAlive ? "keep-alive" : "close"}`);
    const lacksLength = hasBody && this.method !== "CONNECT" && !this.hasHeader("content-length") && !this.hasHeader("transfer-encoding");
    if (lacksLength) lines.push("Transfer-Encoding: chunked");
    this.chunkedEncoding = lacksLength || /\bchunked\b/i.test(this.getHeader("transfer-encoding"));
    this._header = [`${this.method} ${this.path} HTTP/1.1`, ...lines, "\r\n"].join("\r\n");
  }

  /** @param {boolean} hasBody */
  #start(hasBody) {
    if (this.#isStarted) return;
    this.#isStarted = true;
    if (!hasBody && !BODILESS_METHODS.includes(this.method)) this.#setLength(0);
    this.#hasBody ??= hasBody;
    if (!this._header) this._implicitHeader();
    this.#whenReady(() => {
      if (!this._header) this._implicitHeader();
      this.#transport?.sendHead(hasBody);
    });
  }

  /** @param {number} length */
  #setLength(length) {
    if (!this.headersSent && !this.hasHeader("transfer-encoding") && (length === 0 || !this.hasHeader("content-length"))) this.setHeader("Content-Length", length);
  }

  /** @param {Uint8Array} chunk @param {string} _ @param {(error?: unknown) => void} done */
  _write(chunk, _, done) {
    if (chunk.length === 0) return done();
    this.#start(true);
    this.#whenReady(() => this.#transport?.write(chunk, done));
  }

  /** @param {() => void} done */
  _final(done) {
    this.#start(false);
    this.#whenReady(() => this.#transport?.finish(done));
  }

  /** @param {any} [chunk] @param {any} [encoding] @param {Function} [callback] */
  end(chunk, encoding, callback) {
    if (chunk?.length > 0 && typeof chunk !== "function" && this.writableLength === 0) this.#setLength(toBytes(chunk, encoding).length);
    return super.end(chunk, encoding, callback);
  }

  /** @param {Error | null} error @param {Function} done */
  _destroy(error, done) {
    const { res } = this;
    this.#release();
    this.socket?.off("timeout", this.#onTimeout);
    this.#transport?.close(error);
    if (res && !res.complete && !res.destroyed) {
      res.aborted = true;
      res.emit("aborted");
      // The request reports the cause first.
      process.nextTick(() => process.nextTick(() => res.destroy(res.listenerCount("error") > 0 ? coded(Error, "ECONNRESET", "aborted") : undefined)));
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
    this.timeout = milliseconds;
    if (!this.destroyed) this.socket?.setTimeout?.(milliseconds);
    return callback ? this.once("timeout", callback) : this;
  }

  /** @param {unknown[]} values */
  setNoDelay(...values) {
    this.#whenReady(() => this.socket.setNoDelay?.(...values));
  }

  /** @param {unknown[]} values */
  setSocketKeepAlive(...values) {
    this.#whenReady(() => this.socket.setKeepAlive?.(...values));
  }
}

module.exports = { ClientRequest, optionsOf };
