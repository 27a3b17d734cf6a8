// The Workers contract: a handler that takes a Request, and returns a Response.
"use strict";

const native = require("./native.js");
const { Body } = require("../web/body.js");
const { Headers } = require("../web/headers.js");
const { Request } = require("../web/request.js");
const { Response } = require("../web/response.js");

const { linger } = native.group("io");

/** @type {Record<string, string> | undefined} */
let variables;

/**
 * @param {number} id
 * @param {import("./chunks.js").Source} source
 */
async function pour(id, source) {
  for (let chunk; (chunk = await source.next()); ) {
    if (!native.write(id, chunk)) return source.cancel(new Error("The caller has gone"));
  }
  native.finish(id);
}

/**
 * @param {number} id
 * @param {any} response
 */
function send(id, response) {
  if (!(response instanceof Response)) return native.fail(id, `the fetch handler returned ${response === null ? null : typeof response}; return a Response`);
  const content = Body.take(response) ?? "";
  const headers = Headers.flatten(response.headers);
  if (typeof content === "string" || content instanceof Uint8Array) return native.respond(id, response.status, headers, content);
  // A response that fetch has decoded still has the headers of what was sent.
  const stale = Body.isDecoded(content) ? ["content-encoding", "content-length"] : [];
  native.respond(id, response.status, headers.filter((_, index) => !stale.includes(headers[index - (index % 2)])));
  return pour(id, content);
}

/** @param {number} id */
const contextOf = (id) => ({
  /** @param {unknown} work */
  waitUntil(work) {
    linger(id, 1);
    void Promise.resolve(work).finally(() => linger(id, -1));
  },
  passThroughOnException() {},
  props: {},
});

/**
 * @param {{ fetch: Function }} worker
 * @param {number} id
 * @param {string} head
 * @param {boolean} hasBody
 */
async function serve(worker, id, head, hasBody) {
  const [method, url, , host] = head.split("\n", 4);
  const headers = head.slice(method.length + url.length + 2);
  const scheme = headers.includes("\nx-forwarded-proto\nhttps") ? "https" : "http";
  const body = hasBody && method !== "GET" && method !== "HEAD" ? { next: () => require("./chunks.js").nextChunk(native.body(id)), cancel() {} } : null;
  const request = Request.incoming(method, `${scheme}://${host}${url}`, Headers.ofLines(headers), body);
  variables ??= Object.fromEntries(native.group("process").variables());
  return send(id, await worker.fetch(request, variables, contextOf(id)));
}

module.exports = { send, serve };
