// Sends the requests of fetch and WebSocket through a dispatcher of the undici package, as Node does.
"use strict";

const { decode, toBuffer } = require("../internal/bytes.js");
const { warnOnce } = require("../internal/errors.js");

/** @typedef {import("../internal/chunks.js").Source} Source */

/** How many chunks of a body may wait for their reader before the dispatcher is paused. */
const QUEUED_CHUNKS = 4;

/**
 * Importing undici installs an Agent with no settings, which does nothing that the host would not.
 * @param {any} dispatcher
 */
function isPlainAgent(dispatcher) {
  /** @type {(name: string) => any} */
  const field = (name) => dispatcher[Object.getOwnPropertySymbols(dispatcher).find((symbol) => symbol.description === name) ?? name];
  if (!/^_?Agent\d*$/.test(dispatcher.constructor?.name) || !field("factory")?.name?.startsWith("defaultFactory")) return false;
  // `compose` returns a proxy that differs only in `dispatch`.
  if (dispatcher.dispatch !== Object.getPrototypeOf(dispatcher).dispatch || field("maxRedirections")) return false;
  return Object.values(field("options") ?? {}).every((value) => value === undefined || value === Infinity);
}

/**
 * Returns what was given to `setGlobalDispatcher`, or nothing if the host should send this request.
 * @param {URL} url
 */
function globalDispatcherFor(url) {
  const [older, newer] = [1, 2].map((version) => Reflect.get(globalThis, Symbol.for(`undici.globalDispatcher.${version}`)));
  // Recent versions store a wrapper under the older key. Each version of the package may have set its own.
  const candidates = /^_?Dispatcher1Wrapper/.test(older?.constructor?.name) ? [newer] : [older, newer];
  const dispatcher = candidates.find((candidate) => candidate && !isPlainAgent(candidate));
  if (!dispatcher || dispatcher.isMockActive || !url.hostname.endsWith(".function.internal")) return dispatcher;
  warnOnce("The global dispatcher", "is not used for calls to other functions, which no socket can reach");
  return undefined;
}

/**
 * Returns names in lower case and values, by turns.
 * @param {Uint8Array[] | Record<string, string | string[]>} headers in the older form or the newer
 * @returns {string[]}
 */
function linesOf(headers) {
  const lines = Array.isArray(headers) ? headers : Object.entries(headers).flatMap(([name, values]) => [values].flat().flatMap((value) => [name, value]));
  return lines.map((line) => (line instanceof Uint8Array ? decode(line, "latin1") : String(line))).map((line, index) => (index % 2 ? line : line.toLowerCase()));
}

/** @param {Source} source */
async function* chunksOf(source) {
  for (let chunk; (chunk = await source.next()); ) yield toBuffer(chunk);
}

/** One request, with the `response` and `abort` of the host's requests. */
class Dispatched {
  /** @type {PromiseWithResolvers<{ status: number, headers: string[], body: Source, socket?: any }>} */
  #head = Promise.withResolvers();
  /** Null marks the end. @type {(Uint8Array<ArrayBuffer> | null)[]} */
  #chunks = [];
  /** @type {{ reason: unknown } | undefined} */
  #failure;
  /** @type {((reason: unknown) => void) | undefined} */
  #cancel;
  #resume = () => {};
  #wakeReader = () => {};
  #isComplete = false;

  /**
   * @param {any} dispatcher
   * @param {string} method
   * @param {URL} url
   * @param {Record<string, string>} headers
   * @param {Uint8Array | Source | null} content
   * @param {string} [upgrade] the protocol to switch to; the response then has the `socket`
   */
  constructor(dispatcher, method, url, headers, content, upgrade = undefined) {
    let body = content instanceof Uint8Array ? toBuffer(content) : content && chunksOf(content);
    // A mock compares a body as text.
    if (dispatcher.isMockActive && content instanceof Uint8Array) body = decode(content, "utf8");
    const options = { origin: url.origin, path: url.pathname + url.search, method, headers, body, upgrade, maxRedirections: 0 };
    Promise.try(() => dispatcher.dispatch(options, this.#handler())).catch((error) => this.#fail(error));
  }

  /** Version 6 of undici calls the first six methods, and version 8 the others. Version 7 takes either set. */
  #handler() {
    /** @type {Source} */
    const body = { next: () => this.#next(), cancel: (reason) => this.abort(reason) };
    /** @type {Record<string, (...values: any[]) => unknown>} */
    const handler = {
      onConnect: (cancel) => (this.#failure ? cancel(this.#failure.reason) : (this.#cancel = cancel)),
      onHeaders: (status, headers, resume) => {
        this.#resume = resume;
        if (status >= 200) this.#head.resolve({ status, headers: linesOf(headers), body });
        return true;
      },
      onUpgrade: (status, headers, socket) => this.#head.resolve({ status, headers: linesOf(headers), body, socket }),
      onData: (chunk) => this.#queue(new Uint8Array(chunk)),
      onComplete: () => this.#queue(null),
      onError: (error) => this.#fail(error),
      onRequestStart: (controller) => handler.onConnect((/** @type {unknown} */ reason) => controller.abort(reason)),
      onResponseStart: (controller, status, headers) => handler.onHeaders(status, headers, () => controller.resume()),
      onRequestUpgrade: (_, status, headers, socket) => handler.onUpgrade(status, headers, socket),
      onResponseData: (controller, chunk) => handler.onData(chunk) || controller.pause(),
      onResponseEnd: () => this.#queue(null),
      onResponseError: (_, error) => this.#fail(error),
    };
    return handler;
  }

  /**
   * Returns whether there is room for more.
   * @param {Uint8Array<ArrayBuffer> | null} chunk
   */
  #queue(chunk) {
    this.#isComplete = chunk === null;
    this.#wakeReader();
    return this.#chunks.push(chunk) < QUEUED_CHUNKS;
  }

  async #next() {
    while (this.#chunks.length === 0 && !this.#failure) {
      await new Promise((resolve) => {
        this.#wakeReader = () => resolve(undefined);
        this.#resume();
      });
    }
    if (this.#failure) throw this.#failure.reason;
    return this.#chunks[0] && (this.#chunks.shift() ?? null);
  }

  /** @param {unknown} reason */
  #fail(reason) {
    this.#failure ??= { reason };
    this.#head.reject(reason);
    this.#wakeReader();
  }

  /** @param {unknown} reason */
  abort(reason = new DOMException("The operation was aborted.", "AbortError")) {
    const isRunning = !this.#failure && !this.#isComplete;
    this.#fail(reason);
    if (isRunning) this.#cancel?.(reason);
  }

  response() {
    return this.#head.promise;
  }
}

module.exports = { Dispatched, globalDispatcherFor };
