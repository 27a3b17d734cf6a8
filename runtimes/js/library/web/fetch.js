// fetch. Each redirect is a new request to the host, which checks it against --allow-host.
"use strict";

const { decode, encode, toBytes } = require("../internal/bytes.js");
const Outgoing = require("../internal/outgoing.js");
const { Body } = require("./body.js");
const { Headers } = require("./headers.js");
const { Request } = require("./request.js");
const { BODILESS_STATUSES, REDIRECT_STATUSES, Response } = require("./response.js");

/** @typedef {import("./body.js").Source} Source */

const GLOBAL_DISPATCHER = Symbol.for("undici.globalDispatcher.1");
const MAX_REDIRECTS = 20;
const DEFAULT_HEADERS = { accept: "*/*", "accept-encoding": "gzip, deflate", "user-agent": "node" };
const BODY_HEADERS = ["content-encoding", "content-language", "content-length", "content-location", "content-type"];
const ORIGIN_HEADERS = ["authorization", "cookie", "host"];

/**
 * Builds the error as Node words it. The message also says if the host denied the request, because users often see only
 * the message.
 * @param {any} cause
 */
const failure = (cause) => new TypeError(cause?.code === "ERR_ACCESS_DENIED" ? `fetch failed: ${cause.message}` : "fetch failed", { cause });

/**
 * @param {Outgoing} outgoing
 * @param {Uint8Array | Source} body
 */
async function upload(outgoing, body) {
  if (body instanceof Uint8Array) return (await outgoing.write(body)) && outgoing.finish();
  for (let chunk; (chunk = await body.next()); ) if (!(await outgoing.write(chunk))) return body.cancel();
  outgoing.finish();
}

/**
 * Sends a request through the host, or through a dispatcher of the undici package if the function has chosen one.
 * @param {string} method
 * @param {URL} url
 * @param {InstanceType<typeof Headers>} headers
 * @param {Uint8Array | Source | null} body
 * @param {unknown} dispatcher
 * @returns {Pick<Outgoing, "abort" | "response">}
 */
function start(method, url, headers, body, dispatcher) {
  if (GLOBAL_DISPATCHER in globalThis) dispatcher ??= require("./dispatcher.js").globalDispatcherFor(url);
  if (dispatcher) return new (require("./dispatcher.js").Dispatched)(dispatcher, method, url, Object.fromEntries(/** @type {any} */ (headers)), body);
  const outgoing = new Outgoing(method, url, url.pathname + url.search, Headers.flatten(headers), body !== null);
  if (body) upload(outgoing, body).catch((error) => outgoing.abort(error));
  return outgoing;
}

/**
 * @param {Source} source
 * @param {"gzip" | "any-deflate" | "brotli"} format
 * @returns {Source}
 */
function decoded(source, format) {
  const codec = new (require("../internal/compression.js"))(format);
  async function* chunks() {
    for (let chunk; (chunk = await source.next()); ) yield* codec.push(chunk);
  }
  const iterator = chunks();
  return { next: async () => (await iterator.next()).value ?? null, cancel: source.cancel, isDecoded: true };
}

/**
 * @param {Source} source
 * @param {InstanceType<typeof Headers>} headers
 */
function plainBody(source, headers) {
  if (!headers.has("content-encoding")) return source;
  const { formatsOf, noteDecoded } = require("../internal/content-encoding.js");
  const formats = formatsOf(headers.get("content-encoding"));
  if (formats.length > 0) noteDecoded();
  return formats.reduceRight(decoded, source);
}

/**
 * One request and its response's head. The signal is heeded until the body has been read.
 * @param {string} method
 * @param {URL} url
 * @param {InstanceType<typeof Headers>} headers
 * @param {Uint8Array | Source | null} body
 * @param {AbortSignal | undefined} signal
 * @param {unknown} dispatcher the request's own
 */
async function exchange(method, url, headers, body, signal, dispatcher) {
  signal?.throwIfAborted();
  if (url.protocol !== "http:" && url.protocol !== "https:") throw failure(new Error(`unknown scheme ${url.protocol}`));
  if (body instanceof Uint8Array) headers.set("content-length", body.length);
  else if (!body && ["POST", "PUT", "PATCH"].includes(method)) headers.set("content-length", 0);
  else if (!body) headers.delete("content-length");

  const outgoing = start(method, url, headers, body, dispatcher);
  const abort = () => outgoing.abort(signal?.reason);
  const release = () => signal?.removeEventListener("abort", abort);
  /** @type {(error: unknown, explain: (cause: unknown) => Error) => never} */
  const fail = (error, explain) => {
    release();
    throw signal?.aborted ? signal.reason : explain(error);
  };
  signal?.addEventListener("abort", abort);

  const response = await outgoing.response().catch((error) => fail(error, failure));
  /** @type {Source} */
  const source = {
    async next() {
      const chunk = await response.body.next().catch((error) => fail(error, (cause) => new TypeError("terminated", { cause })));
      if (!chunk) release();
      return chunk;
    },
    cancel(reason) {
      release();
      outgoing.abort(reason);
    },
  };
  return { status: response.status, headers: Headers.ofLines(response.headers.join("\n")), source };
}

/** @param {InstanceType<typeof Request>} request */
function fetchLocally({ method, url, headers }) {
  try {
    return require("./local-urls.js").respond(method, url.split("#")[0], headers.get("range"));
  } catch (error) {
    throw failure(error);
  }
}

/**
 * @param {any} input
 * @param {any} [init]
 */
async function fetch(input, init = undefined) {
  const request = Request.outgoing(input, init);
  const { signal, settings, dispatcher } = Request.optionsOf(request);
  signal?.throwIfAborted();
  if (request.url.startsWith("data:") || request.url.startsWith("blob:")) return fetchLocally(request);
  const { redirect, cache, referrer, integrity } = settings;
  const content = Body.take(request);
  let [method, url, body] = [request.method, new URL(request.url), typeof content === "string" ? toBytes(content) : content];
  const { headers } = request;
  // A proxy that copies its request's headers does not mean to send its own name.
  if (headers.has("host") && headers.get("host") === require("../internal/contract.js").incomingHost()) headers.delete("host");
  if (cache !== "default") require("./fetch-options.js").addCacheHeaders(headers, cache);
  if (headers.has("range") && !headers.has("accept-encoding")) headers.set("accept-encoding", "identity");
  for (const [name, value] of Object.entries(DEFAULT_HEADERS)) if (!headers.has(name)) headers.set(name, value);

  for (let redirects = 0; ; redirects++) {
    if (referrer !== "about:client") require("./fetch-options.js").setReferrer(headers, url, referrer, settings.referrerPolicy);
    const { status, headers: received, source } = await exchange(method, url, headers, body, signal, dispatcher);
    const location = REDIRECT_STATUSES.includes(status) && redirect !== "manual" ? received.get("location") : null;
    if (location === null) {
      const isEmpty = method === "HEAD" || BODILESS_STATUSES.includes(status);
      if (isEmpty) source.cancel();
      const origin = { type: "basic", url: url.href.split("#")[0], redirected: redirects > 0 };
      const response = Response.received(status, received, isEmpty ? null : plainBody(source, received), origin);
      if (!integrity) return response;
      const bytes = await /** @type {any} */ (response).bytes();
      if (!require("./fetch-options.js").hasIntegrity(bytes, integrity)) throw failure(new Error("integrity mismatch"));
      return Response.received(status, received, bytes, origin);
    }

    source.cancel();
    // Servers that do not percent-encode a location write it in UTF-8.
    const next = URL.parse(decode(encode(location, "latin1"), "utf8"), url.href);
    if (redirect === "error" || !next) throw failure(new Error("unexpected redirect"));
    if (redirects === MAX_REDIRECTS) throw failure(new Error("redirect count exceeded"));
    if (status === 303 ? method !== "HEAD" : status < 303 && method === "POST") {
      [method, body] = ["GET", null];
      for (const name of BODY_HEADERS) headers.delete(name);
    }
    if (body && !(body instanceof Uint8Array)) throw failure(new Error("a streamed body cannot be sent again after a redirect"));
    if (next.origin !== url.origin) for (const name of ORIGIN_HEADERS) headers.delete(name);
    url = next;
  }
}

module.exports = { fetch };
