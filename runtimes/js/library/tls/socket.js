// tls.TLSSocket and tls.connect. The host checks the server's chain, and the name is checked here, as in Node.
"use strict";

const native = require("../internal/native.js");
const { decode, toBuffer, view } = require("../internal/bytes.js");
const { coded, integer, unsupported, wrongType } = require("../internal/errors.js");
const { parseArguments } = require("../net/dial.js");
const Socket = require("../net/socket.js");
const TlsChannel = require("./channel.js");
const { allows, opensslName } = require("./ciphers.js");
const { configFor, verifies } = require("./config.js");
const { SecureContext } = require("./context.js");
const { tlsError } = require("./errors.js");
const { protocolsToOffer } = require("./protocols.js");

/** @typedef {import("../internal/native.js").TlsSession} Session */

/** Marks the options of a socket that `connect` makes, which checks its server. */
const CHECKS_SERVER = Symbol("checksServer");
/** OpenSSL's limits on the plaintext of a record. */
const [LEAST_FRAGMENT, MOST_FRAGMENT] = [512, 16384];

class TLSSocket extends Socket {
  encrypted = true;
  authorized = false;
  /** @type {string | null} */
  authorizationError = null;
  /** @type {string | false | null} */
  alpnProtocol = null;
  /** @type {string | false | null} */
  servername = null;
  secureConnecting = true;
  /** Node's inner objects, as far as packages read them. */
  _handle = { _parentWrap: this };
  ssl = { verifyError: () => (this.#session?.chainFailure ? tlsError(this.#session.chainFailure) : null) };
  #options;
  /** The stream that was given to carry TLS, if one was. @type {any} */
  #carrier;
  #hasStarted = false;
  #maxFragment = Infinity;
  /** @type {TlsChannel | undefined} */
  #channel;
  /** @type {Session | undefined} */
  #session;

  /** @param {any} [carrier] @param {any} [options] */
  constructor(carrier, options = {}) {
    if (options.isServer) throw unsupported("A TLS server", "a function does not listen");
    if (options.requestOCSP) throw unsupported("The TLS option requestOCSP", "remove the option");
    if (carrier && typeof carrier.on !== "function") throw wrongType("socket", "an instance of Duplex", carrier);
    const secureContext = options.secureContext ?? new SecureContext(options);
    super({ ...options, signal: undefined, allowHalfOpen: carrier ? carrier.allowHalfOpen : options.allowHalfOpen });
    this.#options = { ...options, secureContext, rejectUnauthorized: verifies(options) };
    this.#carrier = carrier;
    this.connecting = carrier instanceof Socket && carrier.pending;
    carrier?.on("error", (/** @type {Error} */ error) => this.destroy(error)).on("close", () => this.#carrierClosed());
    if (options.signal) require("node:stream").addAbortSignal(options.signal, this);
  }

  /** Plaintext that has arrived can still be read. */
  #carrierClosed() {
    if (this.#session && this.#carrier.readableEnded && this.readable) this.once("end", () => this.destroy());
    else this.destroy();
  }

  /** Starts the handshake over the given stream, once what was written to that in the clear has gone. Packages call this. */
  _start() {
    const carrier = this.#carrier;
    if (this.#hasStarted || !carrier) return;
    this.#hasStarted = true;
    if (carrier.destroyed) return void process.nextTick(() => this.destroy(coded(Error, "ERR_SOCKET_CLOSED", "Socket is closed")));
    const isPlainSocket = carrier instanceof Socket && !(carrier instanceof TLSSocket);
    const begin = () => {
      if (this.destroyed || carrier.destroyed) return;
      if (!isPlainSocket) return this.#shakeHands(require("./stream-channel.js")(carrier), carrier instanceof Socket ? endpointsOf(carrier) : {});
      if (carrier.pending) return void carrier.once("connect", begin);
      if (carrier.writableLength > 0) return void carrier.write("", () => process.nextTick(begin));
      const { channel, ...origin } = carrier._lend();
      this.#shakeHands(channel, origin);
      for (let early; carrier.readableLength > 0 && (early = carrier.read()); ) this.#channel?.receive(view(early));
      if (Reflect.get(carrier, "_readableState").ended) this.#channel?.receive(null);
    };
    // The caller adds its listeners first.
    process.nextTick(begin);
  }

  /** @param {import("../net/tcp.js").Channel} channel @param {object} endpoints */
  _opened(channel, endpoints) {
    this.#shakeHands(channel, endpoints);
  }

  /** The name that the server's certificate must have. */
  get #name() {
    return this.#options.servername || this.#options.host || (this.#carrier ?? this)._host || "localhost";
  }

  /** @param {import("../net/tcp.js").Channel} lower @param {object} origin */
  #shakeHands(lower, origin) {
    const [options, wasConnecting] = [this.#options, this.connecting];
    let client;
    try {
      client = native.group("tls").start(configFor(options, false), this.#name, Boolean(options.servername), protocolsToOffer(options.ALPNProtocols));
    } catch (failure) {
      return void this.destroy(tlsError(failure));
    }
    const channel = (this.#channel = new TlsChannel(lower, client, (session) => this.#secured(session)));
    channel.maxFragment = this.#maxFragment;
    this._attach(channel, origin);
    channel.startHandshake();
    if (!wasConnecting) return;
    this.emit("connect");
    this.emit("ready");
  }

  /** @param {Session} session */
  #secured(session) {
    const options = this.#options;
    this.#session = session;
    this.alpnProtocol = session.protocol ? decode(session.protocol, "latin1") : false;
    this.servername = options.servername || false;
    const [{ ciphers }, { name }] = [SecureContext.contentsOf(options), /** @type {{ name: string }} */ (this.getCipher())];
    if (ciphers && !allows(ciphers, name)) return void this.destroy(unsupported("Limiting the ciphers that are offered", `the server chose ${name}; add it to the option ciphers, or remove that`));
    if (options[CHECKS_SERVER]) {
      const error = this.#checkServer();
      this.authorized = !error;
      if (error) this.authorizationError = error.code || error.message;
      if (error && options.rejectUnauthorized) return void this.destroy(error);
    }
    if (this.destroyed) return;
    this.secureConnecting = false;
    this._carry();
    if (options[CHECKS_SERVER]) this.emit("secureConnect");
    this.emit("secure");
  }

  /** A check that throws refuses the server. @returns {NodeJS.ErrnoException | undefined} */
  #checkServer() {
    try {
      return this.ssl.verifyError() ?? this.#options.checkServerIdentity(this.#name, this.getPeerCertificate(true));
    } catch (error) {
      this.destroy(/** @type {Error} */ (error));
      return /** @type {Error} */ (error);
    }
  }

  /** @param {Uint8Array} bytes @param {unknown} encoding @param {(error?: Error | null) => void} done */
  _write(bytes, encoding, done) {
    if (!this.#hasStarted) this._start();
    super._write(bytes, encoding, done);
  }

  /** @param {(error?: Error | null) => void} done */
  _final(done) {
    this._start();
    if (this.#carrier && !this.#channel) this.once("secure", () => super._final(done));
    else super._final(done);
  }

  /** @param {Error | null} error @param {(error?: Error | null) => void} done */
  _destroy(error, done) {
    // A package that makes the socket itself listens for Node's inner event instead of `error`.
    const isHeard = error && !this.#options[CHECKS_SERVER] && this.emit("_tlsError", error);
    super._destroy(isHeard ? null : error, done);
    this.#carrier?.destroy?.();
  }

  /** The server's certificates, then the trusted one that issued them. */
  get #chain() {
    const { certificates = [], root } = this.#session ?? {};
    return root && !certificates.some((der) => toBuffer(der).equals(root)) ? [...certificates, root] : certificates;
  }

  getPeerCertificate(isDetailed = false) {
    if (this.destroyed) return null;
    const ders = this.#chain.slice(0, isDetailed ? undefined : 1);
    /** @type {any[]} */
    const chain = ders.map((der) => require("../crypto/certificate.js").toLegacyObject(der));
    for (const [index, der] of isDetailed ? ders.entries() : []) {
      // A root is its own issuer.
      const issuer = [index, ...ders.keys()].find((other) => other >= index && native.group("certificates").mayBeIssuedBy(der, ders[other]));
      if (issuer !== undefined) chain[index].issuerCertificate = chain[issuer];
    }
    return chain[0] ?? {};
  }

  getPeerX509Certificate() {
    return this.#session && require("../crypto/x509.js").fromChain(this.#session.certificates);
  }

  getCertificate() {
    const own = this.getX509Certificate();
    return own ? own.toLegacyObject() : {};
  }

  getX509Certificate() {
    const { identity } = SecureContext.contentsOf(this.#options);
    return identity && new (require("../crypto/x509.js").X509Certificate)(identity.certificates);
  }

  getCipher() {
    const session = this.#session;
    return session && { name: opensslName(session.cipherSuite), standardName: session.cipherSuite, version: session.version };
  }

  getProtocol() {
    return this.destroyed ? null : (this.#session?.version ?? "unknown");
  }

  /** @param {number} length @param {string} label @param {Uint8Array} [context] */
  exportKeyingMaterial(length, label, context) {
    if (!this.#channel || !this.#session) throw coded(Error, "ERR_TLS_INVALID_STATE", "TLS socket connection must be securely established");
    if (typeof label !== "string") throw wrongType("label", "of type string", label);
    return toBuffer(this.#channel.keyingMaterial(integer("length", length, 1), label, context && view(context, "context")));
  }

  /** @param {string} name */
  setServername(name) {
    if (typeof name !== "string") throw wrongType("name", "of type string", name);
    this.#options.servername = name;
  }

  /** @param {number} size */
  setMaxSendFragment(size) {
    if (!(size >= LEAST_FRAGMENT && size <= MOST_FRAGMENT)) return false;
    this.#maxFragment = Math.trunc(size);
    if (this.#channel) this.#channel.maxFragment = this.#maxFragment;
    return true;
  }

  // A client is free not to resume sessions, and this one never renegotiates.
  isSessionReused() {
    return false;
  }

  getSession() {}

  getTLSTicket() {}

  setSession() {}

  disableRenegotiation() {}
}

for (const method of ["enableTrace", "getEphemeralKeyInfo", "getFinished", "getPeerFinished", "getSharedSigalgs", "renegotiate", "setKeyCert"]) {
  Reflect.set(TLSSocket.prototype, method, () => {
    throw unsupported(`tlsSocket.${method}`);
  });
}

/** @param {any} socket */
const endpointsOf = (socket) => ({ local: socket.address(), remote: { address: socket.remoteAddress, family: socket.remoteFamily, port: socket.remotePort } });

/** @param {any[]} values */
function connect(...values) {
  const [target, callback] = parseArguments(values);
  // Packages replace the module's check.
  const { checkServerIdentity } = native.requireFor("")("node:tls");
  const options = { checkServerIdentity, ...target, ...values.slice(1, 3).find((value) => typeof value === "object"), [CHECKS_SERVER]: true };
  if (typeof options.checkServerIdentity !== "function") throw wrongType("options.checkServerIdentity", "of type function", options.checkServerIdentity);
  const socket = new TLSSocket(options.socket, options);
  if (callback) socket.once("secureConnect", callback);
  if (options.socket) {
    socket._start();
    return socket;
  }
  if (options.timeout) socket.setTimeout(options.timeout);
  return socket.connect(options);
}

module.exports = { TLSSocket, connect };
