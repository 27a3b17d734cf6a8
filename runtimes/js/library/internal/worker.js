// The Workers contract: `fetch` takes a Request and returns a Response, and `scheduled` is for timers.
"use strict";

const native = require("./native.js");
const { Body, STATE } = require("../web/body.js");
const { Headers } = require("../web/headers.js");
const { Request } = require("../web/request.js");
const { BODILESS_STATUSES, Response } = require("../web/response.js");

const io = native.group("io");

/** @typedef {{ fetch?: Function, scheduled?: Function }} Worker */

/** @type {Record<string, unknown> | undefined} */
let env;

/** Returns the function's variables, with its state if it has any and no variable takes that name. */
function makeEnv() {
  /** @type {Record<string, unknown>} */
  const made = Object.fromEntries(native.group("process").variables());
  if (made.FISSION_STATE_URL === "http://state.fission") made.STATE ??= require("../node/scission/state.js");
  return made;
}

/**
 * @param {number} id
 * @param {number} status
 * @param {string[]} headers
 * @param {import("../web/body.js").Source} source
 * @param {InstanceType<typeof Request>} [request]
 */
async function pour(id, status, headers, source, request) {
  /** @type {Uint8Array | null | undefined} */
  let chunk;
  if (headers.includes("content-encoding") || headers.includes("content-length")) {
    const { mayBeCopied, withoutStale } = require("./content-encoding.js");
    const needsChunk = !source.isDecoded && mayBeCopied(headers[headers.indexOf("content-encoding") + 1]);
    if (needsChunk) do chunk = await source.next(); while (chunk?.length === 0);
    headers = withoutStale(headers, chunk ?? "", false, source.isDecoded);
  }
  native.respond(id, status, headers);
  let isCancelled = false;
  const cancel = () => {
    if (isCancelled) return;
    isCancelled = true;
    if (request) Request.abandon(request);
    source.cancel(new Error("The caller has gone"));
  };
  // A stream that is quiet would otherwise stay in the instance for good.
  if (io.isConcurrent()) io.watchCaller(id, cancel);
  if (chunk === undefined) chunk = await source.next();
  for (; chunk; chunk = await source.next()) {
    if (!native.write(id, chunk)) return cancel();
    if (io.isFull(id)) await new Promise((resolve) => io.onWritable(id, () => resolve(undefined)));
  }
  native.finish(id);
}

/**
 * Another library's Headers may join cookies as it does other values.
 * @param {any} headers
 */
function linesOf(headers) {
  const cookies = headers.getSetCookie?.() ?? headers.raw?.()["set-cookie"];
  return cookies ? [...[...headers].filter(([name]) => name.toLowerCase() !== "set-cookie"), ...cookies.map((/** @type {string} */ cookie) => ["set-cookie", cookie])] : [...headers];
}

/**
 * @param {number} id
 * @param {any} response
 * @param {InstanceType<typeof Request>} [request]
 * @returns {Promise<void> | void}
 */
function send(id, response, request) {
  // Some packages have a Response class of their own, which may inherit from ours without calling its constructor.
  if (!response?.[STATE] && typeof response?.arrayBuffer === "function" && response.status) {
    response = new Response(BODILESS_STATUSES.includes(response.status) ? null : response.body, { status: response.status, headers: linesOf(response.headers) });
  }
  if (!(response instanceof Response)) return native.fail(id, `the fetch handler returned ${response === null ? null : typeof response}; return a Response`);
  const { status } = response;
  if (status === 101) return require("../websocket/response.js")(id, response, request);
  const content = Body.take(response) ?? "";
  const headers = Headers.flatten(response.headers);
  if (typeof content !== "string" && !(content instanceof Uint8Array)) return pour(id, status, headers, content, request);
  return native.respond(id, status, headers.includes("content-encoding") ? require("./content-encoding.js").withoutStale(headers, content, true) : headers, content);
}

/** @param {number} id */
const contextOf = (id) => ({
  /** @param {unknown} work */
  waitUntil(work) {
    io.linger(id, 1);
    void Promise.resolve(work).finally(() => io.linger(id, -1));
  },
  passThroughOnException() {},
  props: {},
});

/**
 * A timer's run lasts until the work given to `waitUntil` has ended, and fails if any of it fails.
 * @param {Worker} worker
 * @param {number} id
 * @param {InstanceType<typeof Headers>} headers
 */
async function runScheduled(worker, id, headers) {
  const scheduledTime = Number(headers.get("x-fission-timer-time") ?? Date.now());
  const controller = { type: "scheduled", cron: headers.get("x-fission-timer-cron") ?? "", scheduledTime, noRetry() {} };
  /** @type {Promise<unknown>[]} */
  const pending = [];
  /** @type {unknown[]} */
  const failures = [];
  /** @param {unknown} work */
  const waitUntil = (work) => void pending.push(Promise.resolve(work).catch((error) => failures.push(error)));
  waitUntil(Promise.try(() => worker.scheduled?.(controller, env, { ...contextOf(id), waitUntil })));
  for (const work of pending) await work;
  if (failures.length > 0) throw failures[0];
  native.respond(id, 200, [], "");
}

/**
 * @param {number} id
 * @param {string} head
 * @param {boolean} hasBody
 */
function requestOf(id, head, hasBody) {
  const [method, url, , host] = head.split("\n", 4);
  const headers = head.slice(method.length + url.length + 2);
  const scheme = headers.includes("\nx-forwarded-proto\nhttps") ? "https" : "http";
  const body = hasBody && method !== "GET" && method !== "HEAD" ? { next: () => require("./chunks.js").nextOfBody(id), cancel() {} } : null;
  return Request.incoming(method, `${scheme}://${host}${url}`, Headers.ofLines(headers), body, id);
}

/**
 * It catches its own errors, since `catch` on its promise would slow every request.
 * @param {Worker} worker
 * @param {number} id
 * @param {string} head
 * @param {boolean} hasBody
 */
async function serve(worker, id, head, hasBody) {
  try {
    const request = requestOf(id, head, hasBody);
    env ??= makeEnv();
    if (worker.scheduled && head.includes("\nx-fission-timer-name\n") && request.headers.has("x-fission-timer-name")) return await runScheduled(worker, id, request.headers);
    if (!worker.fetch) return native.fail(id, "the export has only a scheduled method, which timers call; add a fetch method to answer requests");
    const sending = send(id, await worker.fetch(request, env, contextOf(id)), request);
    if (sending) await sending;
  } catch (error) {
    if (!env?.STATE && error instanceof TypeError && /'(?:get|getWithMetadata|put|delete|list|increment)' of undefined/.test(error.message)) {
      native.print(2, "Note: env.STATE is undefined, because the function has no state; if it needs that, add --state\n");
    }
    require("./contract.js").fail(id, error);
  }
}

/**
 * @param {Worker} worker
 * @returns {import("./contract.js").Form}
 */
function formOf(worker) {
  // Packages take this global for a sign that they run on Cloudflare, so no other form of function has it.
  if (!("WebSocketPair" in globalThis)) require("./globals.js").lazily(["WebSocketPair"], () => require("../websocket/pair.js").WebSocketPair);
  /** @type {(exchange: import("./contract.js").Exchange, bodyType?: string) => void} */
  const answer = ({ id, head }, bodyType) => void serve(worker, id, head, bodyType !== undefined);
  return {
    serve: answer,
    upgrade: answer,
    streamsBodies: true,
    advice: "its fetch method must return a Response whose body ends",
    loadAhead() {
      env ??= makeEnv();
      require("./bytes.js");
      require("./chunks.js");
    },
  };
}

module.exports = { formOf, send };
