// The WebSocket client of the WHATWG standard. The ws package speaks the protocol.
"use strict";

const { isBinary, toBytes, view } = require("../internal/bytes.js");
const Connection = require("../websocket/ws.js");
const { Blob, bytesOf } = require("./blob.js");
const { Event } = require("./event.js");
const { CloseEvent, ErrorEvent, MessageEvent } = require("./event-kinds.js");
const { EventTarget, defineHandlers } = require("./events.js");
const { Headers, TOKEN } = require("./headers.js");
const { defineConstants, defineInterface } = require("./webidl.js");

const STATES = { CONNECTING: 0, OPEN: 1, CLOSING: 2, CLOSED: 3 };
/** The close code of a connection that ended without a close frame. */
const ABNORMAL = 1006;
const MAX_REASON_BYTES = 123;

/** @param {unknown} address */
function checkedUrl(address) {
  const url = URL.parse(String(address));
  if (!url) throw new DOMException(`Invalid URL: ${address}`, "SyntaxError");
  url.protocol = url.protocol.replace(/^http/, "ws");
  if (url.protocol !== "ws:" && url.protocol !== "wss:") throw new DOMException(`Expected a ws: or wss: protocol, got ${url.protocol}`, "SyntaxError");
  if (url.href.includes("#")) throw new DOMException("Got fragment", "SyntaxError");
  return url;
}

/** @param {any} given */
function checkedProtocols(given) {
  const protocols = typeof given === "object" ? Array.from(given ?? [], String) : [String(given)];
  const isValid = protocols.every((name) => TOKEN.test(name)) && new Set(protocols.map((name) => name.toLowerCase())).size === protocols.length;
  if (!isValid) throw new DOMException("Invalid Sec-WebSocket-Protocol value", "SyntaxError");
  return protocols;
}

/**
 * Returns the options of ws that have a dispatcher make the handshake, if there is one.
 * @param {unknown} given
 * @param {URL} address
 */
function dispatcherOptions(given, address) {
  const { Dispatched, globalDispatcherFor } = require("./dispatcher.js");
  const url = new URL(address.href.replace(/^ws/, "http"));
  const dispatcher = given ?? globalDispatcherFor(url);
  /** @param {any} request one that never gets a socket */
  function finishRequest(request) {
    const { connection: _, upgrade, ...headers } = request.getHeaders();
    const dispatched = new Dispatched(dispatcher, "GET", url, headers, null, upgrade);
    dispatched.response().then(({ status, headers: lines, socket }) => {
      if (socket && !request.destroyed) return request.emit("upgrade", { headers: require("../internal/headers.js")(lines) }, socket, Buffer.alloc(0));
      if (socket) socket.destroy();
      else dispatched.abort();
      return request.destroy(new Error(`Unexpected server response: ${status}`));
    }, (error) => request.destroy(error));
  }
  return dispatcher ? { createConnection() {}, finishRequest } : {};
}

class WebSocket extends EventTarget {
  #url;
  #connection;
  #state = STATES.CONNECTING;
  #binaryType = "blob";
  #bufferedAmount = 0;
  #extensions = "";

  /**
   * @param {unknown} url
   * @param {any} [init] the protocols, or Node's `{ protocols, headers, dispatcher }`
   */
  constructor(url, init = []) {
    super();
    if (typeof init !== "object" || !init || init[Symbol.iterator]) init = { protocols: init };
    const { protocols = [], headers, dispatcher } = init;
    this.#url = checkedUrl(url);
    const options = {
      headers: { "user-agent": "node", ...Object.fromEntries(/** @type {any} */ (new Headers(headers ?? undefined))) },
      // Promises settle between messages.
      allowSynchronousEvents: false,
      ...dispatcherOptions(dispatcher, this.#url),
    };
    this.#connection = new Connection(this.#url.href, checkedProtocols(protocols), options)
      .on("upgrade", (/** @type {any} */ response) => (this.#extensions = response.headers["sec-websocket-extensions"] ?? ""))
      .on("open", () => this.#enter(STATES.OPEN, new Event("open")))
      .on("message", (/** @type {Buffer} */ bytes, /** @type {boolean} */ isData) => this.#receive(bytes, isData))
      .on("error", (/** @type {Error} */ error) => this.#enter(STATES.CLOSED, new ErrorEvent("error", { error, message: error.message })))
      .on("close", (/** @type {number} */ code, /** @type {Buffer} */ reason) => this.#enter(STATES.CLOSED, new CloseEvent("close", { code, reason, wasClean: code !== ABNORMAL })));
  }

  /** @param {number} state @param {InstanceType<typeof Event>} event */
  #enter(state, event) {
    this.#state = state;
    this.dispatchEvent(event);
  }

  /** @param {Buffer} bytes @param {boolean} isData */
  #receive(bytes, isData) {
    if (this.#state !== STATES.OPEN) return;
    const data = !isData ? bytes.toString() : this.#binaryType === "blob" ? new Blob([bytes]) : new Uint8Array(bytes).buffer;
    this.dispatchEvent(new MessageEvent("message", { data, origin: this.#url.origin }));
  }

  /** @param {unknown} data */
  send(data) {
    if (this.#state === STATES.CONNECTING) throw new DOMException("Sent before connected.", "InvalidStateError");
    if (this.readyState !== STATES.OPEN) return;
    // The caller may change its bytes while they wait to be sent.
    const binary = isBinary(data) ? view(data).slice() : bytesOf(data);
    const bytes = binary ?? toBytes(String(data));
    this.#bufferedAmount += bytes.length;
    this.#connection.send(bytes, { binary: Boolean(binary), compress: false }, () => (this.#bufferedAmount -= bytes.length));
  }

  /** @param {unknown} [code] @param {unknown} [reason] */
  close(code = undefined, reason = undefined) {
    const number = code === undefined ? undefined : Math.round(Number(code));
    if (number !== undefined && number !== 1000 && !(number >= 3000 && number <= 4999)) throw new DOMException("invalid code", "InvalidAccessError");
    const bytes = toBytes(reason === undefined ? "" : String(reason));
    if (bytes.length > MAX_REASON_BYTES) throw new DOMException(`Reason must be less than ${MAX_REASON_BYTES} bytes; received ${bytes.length}`, "SyntaxError");
    if (this.readyState >= STATES.CLOSING) return;
    this.#state = STATES.CLOSING;
    this.#connection.close(number ?? (bytes.length > 0 ? 1000 : undefined), bytes);
  }

  get url() {
    return this.#url.href;
  }

  get readyState() {
    return this.#state === STATES.OPEN && this.#connection.readyState !== STATES.OPEN ? STATES.CLOSING : this.#state;
  }

  get bufferedAmount() {
    return this.#bufferedAmount;
  }

  get extensions() {
    return this.#extensions;
  }

  get protocol() {
    return this.#connection.protocol;
  }

  get binaryType() {
    return this.#binaryType;
  }

  set binaryType(type) {
    if (type === "blob" || type === "arraybuffer") this.#binaryType = type;
  }
}

defineHandlers(WebSocket, ["open", "message", "error", "close"]);
defineInterface(WebSocket);
defineConstants(WebSocket, STATES);

module.exports = { MAX_REASON_BYTES, STATES, WebSocket };
