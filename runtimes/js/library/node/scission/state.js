// The module `scission:state`, which is also `env.STATE`: the function's keyspace, in the shape of Workers' KV.
"use strict";

const { decode, encode } = require("../../internal/bytes.js");
const errors = require("../../internal/errors.js");
const { getAtOnce } = require("../../internal/native.js").group("state");
const { bytesOf, escaped, expiryHeader, keyOf, metadataHeader, optionsOf, pathOf, typeOf, versionHeader } = require("../../state/arguments.js");
const { StateError, call, headerOf } = require("../../state/client.js");

/** One read in so many goes over HTTP, or a loop that waits for a key to change would keep all other work from running. */
const READS_PER_WAIT = 4096;
const PAGE_KEYS = 1000;

/** @typedef {NonNullable<ReturnType<typeof getAtOnce>> | null} Entry */

let reads = 0;

/** @param {string} key @param {boolean} asText @returns {Promise<Entry>} */
async function readOverHttp(key, asText) {
  const answer = await call("GET", pathOf(key));
  if (answer.status === 404) return null;
  const [version, expires, metadata] = ["version", "expires", "metadata"].map((name) => headerOf(answer, `x-fission-state-${name}`));
  return [asText ? decode(answer.body, "utf8") : answer.body, Number(version), expires ? Number(expires) : undefined, metadata && decodeURIComponent(metadata)];
}

/**
 * Returns a promise only if it has to wait.
 * @param {unknown} name
 * @param {string} type
 * @param {(entry: Entry, type: string) => any} present
 */
function read(name, type, present) {
  const key = keyOf(name);
  const asText = type === "text" || type === "json";
  const entry = ++reads % READS_PER_WAIT === 0 ? undefined : getAtOnce(key, asText);
  return entry === undefined ? readLater(key, asText, type, present) : present(entry, type);
}

/**
 * This is apart from `read`, since a closure there would slow every call.
 * @type {(key: string, asText: boolean, type: string, present: (entry: Entry, type: string) => any) => Promise<any>}
 */
const readLater = async (key, asText, type, present) => present(await readOverHttp(key, asText), type);

/**
 * As in Workers' KV, a key that is missing maps to null, even when metadata is asked for.
 * @param {unknown[]} names
 * @param {string} type
 * @param {(entry: Entry, type: string) => any} present
 */
async function readMany(names, type, present) {
  const keys = names.map(keyOf);
  const values = await Promise.all(keys.map(async (key) => read(key, type, (entry) => entry && present(entry, type))));
  return new Map(keys.map((key, index) => [key, values[index]]));
}

/** @param {Entry} entry @param {string} type */
function valueOf(entry, type) {
  if (!entry) return null;
  /** @type {any} */
  const value = entry[0];
  if (type === "text") return value;
  if (type === "json") return JSON.parse(value);
  return type === "arrayBuffer" ? value.buffer : require("../../web/body.js").streamOf(value);
}

/** Other clients may store metadata that is not JSON, which stays text. @param {string} text */
function parseMetadata(text) {
  try {
    return JSON.parse(text);
  } catch {
    return text;
  }
}

/** @param {number | undefined} expires in milliseconds @param {string | undefined} metadata */
const detailsOf = (expires, metadata) => ({
  ...(expires !== undefined && { expiration: Math.floor(expires / 1000) }),
  ...(metadata !== undefined && { metadata: parseMetadata(metadata) }),
});

/** @param {Entry} entry @param {string} type */
const withMetadata = (entry, type) => ({ value: valueOf(entry, type), metadata: null, version: entry?.[1] ?? 0, ...detailsOf(entry?.[2], entry?.[3]), cacheStatus: null });

/** @type {import("scission:state").State} */
const state = {
  /** @param {unknown} key @param {unknown} [options] */
  async get(key, options) {
    // The commonest read is spelt out, since calls are slow in the interpreter.
    if (options === undefined && typeof key === "string" && (reads + 1) % READS_PER_WAIT !== 0) {
      const entry = getAtOnce(key, true);
      if (entry !== undefined) {
        reads++;
        return entry && entry[0];
      }
    }
    const type = options === undefined ? "text" : typeOf(options);
    return Array.isArray(key) ? readMany(key, type, valueOf) : read(key, type, valueOf);
  },

  /** @param {unknown} key @param {unknown} [options] */
  async getWithMetadata(key, options) {
    return (Array.isArray(key) ? readMany : read)(/** @type {any} */ (key), typeOf(options), withMetadata);
  },

  async put(key, value, options) {
    const [path, given] = [pathOf(keyOf(key)), optionsOf(options)];
    const headers = [...versionHeader(given), ...metadataHeader(given)];
    const body = await bytesOf(value);
    await call("PUT", path, [...headers, ...expiryHeader(given)], body);
  },

  async delete(key, options) {
    await call("DELETE", pathOf(keyOf(key)), versionHeader(optionsOf(options)));
  },

  async list(options) {
    const { prefix, cursor, limit } = optionsOf(options);
    const most = errors.integer("options.limit", Number(limit ?? 0)) || PAGE_KEYS;
    const answer = await call("GET", `?details=true&limit=${most}&prefix=${escaped(`${prefix ?? ""}`)}&cursor=${escaped(`${cursor ?? ""}`)}`);
    const page = JSON.parse(decode(answer.body, "utf8"));
    const keys = page.entries.map((/** @type {any} */ { key, expires, metadata }) => ({ name: key, ...detailsOf(expires && Date.parse(expires), metadata) }));
    return page.cursor ? { keys, list_complete: false, cursor: page.cursor, cacheStatus: null } : { keys, list_complete: true, cacheStatus: null };
  },

  /** @param {unknown} key @param {unknown} [by] @param {unknown} [options] @returns {Promise<any>} */
  async increment(key, by = 1, options = undefined) {
    const given = optionsOf(options);
    if (given.ifVersion !== undefined || given.metadata !== undefined) throw new TypeError("increment takes neither ifVersion nor metadata; use put");
    if (typeof by !== "bigint") errors.integer("by", by, Number.MIN_SAFE_INTEGER, Number.MAX_SAFE_INTEGER);
    const answer = await call("POST", `${pathOf(keyOf(key))}/increment`, expiryHeader(given), encode(`{"by":${by}}`, "utf8"));
    // JSON.parse would round a number above 2^53.
    const digits = /"value":\s*(-?\d+)/.exec(decode(answer.body, "utf8"))?.[1] ?? "";
    if (typeof by === "bigint") return BigInt(digits);
    if (Number.isSafeInteger(Number(digits))) return Number(digits);
    throw errors.outOfRange(`The key is now ${digits}, which a number cannot hold exactly; increment it by a bigint, such as 1n`);
  },

  StateError,
};

module.exports = state;
