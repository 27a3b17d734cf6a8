// Checks the arguments of the state's methods, and turns them into the parts of a request. Like Workers' KV, it takes any
// primitive where it needs text.
"use strict";

const { concat, encode, isBinary, toBytes, view } = require("../internal/bytes.js");
const errors = require("../internal/errors.js");

const MAX_KEY_BYTES = 1024;
const MAX_METADATA_BYTES = 1024;
/** No function's limit is higher. */
const MAX_VALUE_BYTES = 8 << 20;
const MAX_TTL_SECONDS = 100 * 365 * 24 * 3600;
const TYPES = ["text", "json", "arrayBuffer", "stream"];

/** @param {string} text */
const escaped = (text) => encodeURIComponent(text.toWellFormed());

/** @param {unknown} key */
function keyOf(key) {
  if (typeof key === "string") return key;
  if (key === undefined) throw errors.wrongType("key", "of type string", key);
  return `${key}`;
}

/** @param {string} key */
function pathOf(key) {
  if (key !== "" && key !== "." && key !== ".." && encode(key, "utf8").length <= MAX_KEY_BYTES) return `/${escaped(key)}`;
  throw errors.wrongValue("key", key, `must have 1 to ${MAX_KEY_BYTES} bytes, and cannot be "." or ".."`);
}

/** @param {any} options */
function optionsOf(options) {
  if (options !== undefined && options !== null) errors.checkType("options", options, "object");
  return options ?? {};
}

/**
 * Workers' `cacheTtl` needs no handling, since no read is ever stale.
 * @param {any} options
 * @returns {string}
 */
function typeOf(options) {
  const type = typeof options === "string" ? options : (optionsOf(options).type ?? "text");
  if (!TYPES.includes(type)) throw errors.wrongValue("type", type, 'must be "text", "json", "arrayBuffer" or "stream"');
  return type;
}

/**
 * Stops early if the value is too large for any keyspace, so that the API refuses it.
 * @param {AsyncIterable<unknown>} stream
 */
async function collect(stream) {
  const chunks = [];
  let length = 0;
  for await (const chunk of stream) {
    const bytes = toBytes(chunk, undefined, "chunk").slice();
    chunks.push(bytes);
    if ((length += bytes.length) > MAX_VALUE_BYTES) break;
  }
  return concat(chunks);
}

/**
 * Returns a copy, since the caller may change its buffer while the write is under way.
 * @param {any} value
 * @returns {Uint8Array | Promise<Uint8Array>}
 */
function bytesOf(value) {
  if (value !== undefined && Object(value) !== value) return encode(`${value}`, "utf8");
  if (isBinary(value)) return view(value).slice();
  if (value?.[Symbol.asyncIterator]) return collect(value);
  throw errors.wrongType("value", "a string, an ArrayBuffer, a view of one or a stream; use JSON.stringify for an object", value);
}

/**
 * As in Workers' KV, `expirationTtl` wins if both are given.
 * @param {any} options
 * @returns {string[]}
 */
function expiryHeader({ expiration, expirationTtl }) {
  const given = expirationTtl ?? expiration ?? undefined;
  if (given === undefined) return [];
  const isRelative = Object.is(given, expirationTtl);
  const milliseconds = Math.ceil(Number(given) * 1000) - (isRelative ? 0 : Date.now());
  if (milliseconds === Infinity) return ["x-fission-state-ttl", "0"];
  if (milliseconds > 0 && milliseconds <= MAX_TTL_SECONDS * 1000) return ["x-fission-state-ttl", `${milliseconds}ms`];
  throw isRelative
    ? errors.notInRange("expirationTtl", "a number of seconds above 0 and within 100 years, or Infinity", given)
    : errors.notInRange("expiration", "a time within the next 100 years, in seconds since 1970", given);
}

/** @param {any} options @returns {string[]} */
const versionHeader = ({ ifVersion }) => (ifVersion === undefined ? [] : ["if-match", `${errors.integer("options.ifVersion", ifVersion, 0, Number.MAX_SAFE_INTEGER)}`]);

/** @param {any} options @returns {string[]} */
function metadataHeader({ metadata }) {
  if (metadata === undefined || metadata === null) return [];
  const json = JSON.stringify(metadata);
  if (json === undefined) throw errors.wrongType("options.metadata", "a value that JSON can hold", metadata);
  const { length } = encode(json, "utf8");
  if (length > MAX_METADATA_BYTES) throw errors.outOfRange(`The metadata has ${length} bytes as JSON, and the limit is ${MAX_METADATA_BYTES}; put the rest in the value`);
  return ["x-fission-state-metadata", escaped(json)];
}

module.exports = { bytesOf, escaped, expiryHeader, keyOf, metadataHeader, optionsOf, pathOf, typeOf, versionHeader };
