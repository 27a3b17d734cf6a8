// The state API over HTTP. It goes straight to the host, so a replaced `fetch`, dispatcher or proxy does not affect it.
"use strict";

const { concat, decode } = require("../internal/bytes.js");
const Outgoing = require("../internal/outgoing.js");

const SERVER = { protocol: "http:", hostname: "state.fission", port: "", host: "state.fission", origin: "http://state.fission" };
/** Further calls wait, so that `Promise.all` over a page of keys does not pass the instance's limit on handles. */
const CALLS_AT_ONCE = 256;

/** Counts those that wait too. */
let callsUnderWay = 0;
/** @type {((value?: unknown) => void)[]} */
const waiting = [];

class StateError extends Error {
  /** @param {string} message @param {import("scission:state").ErrorCode} code @param {ErrorOptions} [options] */
  constructor(message, code, options) {
    super(message, options);
    this.code = code;
  }
}
Object.defineProperty(StateError.prototype, "name", { value: "StateError", writable: true, configurable: true });

/** @typedef {{ status: number, headers: string[], body: Uint8Array<ArrayBuffer> }} Answer */

/**
 * @param {string} method
 * @param {string} path
 * @param {string[]} headers
 * @param {Uint8Array} [body]
 * @returns {Promise<Answer>}
 */
async function exchange(method, path, headers, body) {
  const outgoing = new Outgoing(method, SERVER, path, body ? [...headers, "content-length", `${body.length}`] : headers, Boolean(body?.length));
  if (body?.length) {
    await outgoing.write(body);
    outgoing.finish();
  }
  const response = await outgoing.response();
  const chunks = [];
  for (let chunk; (chunk = await response.body.next()); ) chunks.push(chunk);
  return { status: response.status, headers: response.headers, body: concat(chunks) };
}

/** @param {Answer} answer */
function refusal({ status, body }) {
  const text = decode(body, "utf8");
  try {
    const { error, code } = JSON.parse(text);
    if (error && code) return new StateError(error, code);
  } catch {
    // Something other than the state API has answered.
  }
  return new StateError(`the state API answered ${status}: ${text}`, "capability_unavailable");
}

/**
 * Throws a StateError unless the call succeeds, or reads a key that is missing.
 * @param {string} method
 * @param {string} path what follows /v1/state
 * @param {string[]} [headers] names in lower case and values, by turns
 * @param {Uint8Array} [body]
 */
async function call(method, path, headers = [], body = undefined) {
  if (++callsUnderWay > CALLS_AT_ONCE) await new Promise((resolve) => waiting.push(resolve));
  let answer;
  try {
    answer = await exchange(method, `/v1/state${path}`, headers, body);
  } catch (/** @type {any} */ cause) {
    throw new StateError(`the state API did not answer: ${cause?.message}`, "capability_unavailable", { cause });
  } finally {
    callsUnderWay--;
    waiting.shift()?.();
  }
  if (answer.status < 300) return answer;
  const error = refusal(answer);
  if (method === "GET" && error.code === "not_found") return answer;
  throw error;
}

/** @param {Answer} answer @param {string} name */
function headerOf({ headers }, name) {
  const index = headers.findIndex((item, position) => position % 2 === 0 && item === name);
  return index < 0 ? undefined : headers[index + 1];
}

module.exports = { StateError, call, headerOf };
