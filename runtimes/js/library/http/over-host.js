// Carries a request of Node's client through the host, which owns the connection.
"use strict";

const { toBuffer } = require("../internal/bytes.js");
const { unsupported } = require("../internal/errors.js");
const Outgoing = require("../internal/outgoing.js");
const EventEmitter = require("../node/events.js");

/** What only a real TLS socket can tell. */
const TLS_METHODS = ["getPeerCertificate", "getPeerX509Certificate", "getCipher", "getProtocol"];

/** A placeholder for the connection. It keeps the inactivity timer. */
class Socket extends EventEmitter {
  #request;
  /** @type {NodeJS.Timeout | undefined} */
  #timer;
  /** @type {any} */
  #real;
  connecting = false;
  readable = true;
  writable = true;
  destroyed = false;

  /** @param {any} request */
  constructor(request) {
    super();
    this.#request = request;
    for (const setting of ["setKeepAlive", "setNoDelay", "ref", "unref"]) this[setting] = () => this;
    if (request.protocol !== "https:") return;
    this.encrypted = true;
    for (const method of TLS_METHODS) {
      this[method] = (/** @type {unknown[]} */ ...values) => {
        if (this.#real) return this.#real[method](...values);
        throw unsupported(`${method} on a connection that Scission pools`, "give the request a checkServerIdentity, and it gets a socket of its own");
      };
    }
  }

  /**
   * Passes on a real socket's handshake, for code that was given this one and waits to check the certificate.
   * @param {any} real
   */
  follow(real) {
    this.#real = real;
    this.destroyed = false;
    real.prependOnceListener("secureConnect", () => {
      Object.assign(this, { authorized: real.authorized, authorizationError: real.authorizationError });
      this.emit("secureConnect");
    });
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

/** Each agent's requests that are under way, and those that wait for a place. @type {WeakMap<object, Record<"active" | "waiting", Set<OverHost>>>} */
const queues = new WeakMap();

class OverHost {
  #request;
  #url;
  #tls;
  #receiver;
  /** @type {Outgoing | undefined} */
  #outgoing;
  #begin = () => {};

  /**
   * @param {any} request
   * @param {URL} url
   * @param {any} tls Node's TLS options
   * @param {InstanceType<typeof import("./receiver.js").Receiver>} receiver
   */
  constructor(request, url, tls, receiver) {
    this.#request = request;
    this.#url = url;
    this.#tls = tls;
    this.#receiver = receiver;
    this.socket = new Socket(request);
  }

  /**
   * Calls back once the agent's `maxSockets` and `maxTotalSockets` allow another request.
   * @param {() => void} begin
   */
  whenAdmitted(begin) {
    const { agent } = this.#request;
    if (!(agent?.maxSockets < Infinity || agent?.maxTotalSockets < Infinity)) return begin();
    if (!queues.has(agent)) queues.set(agent, { active: new Set(), waiting: new Set() });
    this.#begin = begin;
    queues.get(agent)?.waiting.add(this);
    OverHost.#admit(agent);
  }

  /** @param {any} agent */
  static #admit(agent) {
    const { active, waiting } = queues.get(agent) ?? {};
    for (const next of waiting ?? []) {
      if (!active || active.size >= agent.maxTotalSockets) return;
      if ([...active].filter((other) => other.#url.origin === next.#url.origin).length >= agent.maxSockets) continue;
      waiting?.delete(next);
      active.add(next);
      next.#begin();
    }
  }

  #leaveQueue() {
    const { agent } = this.#request;
    queues.get(agent)?.waiting.delete(this);
    if (queues.get(agent)?.active.delete(this)) OverHost.#admit(agent);
  }

  /** @param {boolean} hasBody */
  sendHead(hasBody) {
    const request = this.#request;
    const headers = request.getHeaderNames().flatMap((/** @type {string} */ name) => {
      const values = name === "expect" ? [] : [request.getHeader(name)].flat();
      return name === "cookie" ? [name, values.join("; ")] : values.flatMap((value) => [name, String(value)]);
    });
    this.#outgoing = new Outgoing(request.method, this.#url, request.path, headers, hasBody, this.#tls);
    // Emit outside the promise, so that an exception in a listener is not mistaken for a failed request.
    this.#outgoing.response().then((response) => process.nextTick(() => this.#receive(response)), (error) => request.destroy(error));
  }

  /** @param {Awaited<ReturnType<Outgoing["response"]>>} response */
  #receive({ status, headers, body }) {
    if (this.#request.destroyed) return;
    /** @param {Uint8Array | null} chunk */
    const pass = (chunk) => {
      this.socket.noteActivity();
      if (chunk) return this.#receiver.data(toBuffer(chunk));
      this.#leaveQueue();
      return this.#receiver.end([]);
    };
    const read = () => void body.next().then((chunk) => process.nextTick(pass, chunk), () => this.#request.destroy());
    this.socket.noteActivity();
    this.#receiver.head({ status, reason: require("../internal/status-codes.js")[status] ?? "", minorVersion: 1, headers }, read);
  }

  /** @param {Uint8Array} chunk @param {(error?: unknown) => void} done */
  write(chunk, done) {
    this.socket.noteActivity();
    this.#outgoing?.write(chunk).then(() => done(), done);
  }

  /** @param {() => void} done */
  finish(done) {
    this.#outgoing?.finish();
    done();
  }

  /** @param {unknown} error */
  close(error) {
    this.#outgoing?.abort(error);
    this.#leaveQueue();
    this.socket.setTimeout(0).destroyed = true;
  }
}

module.exports = { OverHost };
