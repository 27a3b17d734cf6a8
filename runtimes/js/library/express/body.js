// Parsing a request's body as Fission does: forms, JSON, text and octet streams.
"use strict";

const native = require("../internal/native.js");

/** @typedef {import("../internal/contract.js").Exchange} Exchange */

const { decode, encode } = native.group("codec");
const { readToEnd } = native.group("io");
const UNITS = ["b", "kb", "mb", "gb"];
/** The platform's default limit for a body, which sees only the compressed size. */
const MAX_INFLATED_BYTES = 32 << 20;

/** The platform's own limit applies unless the function sets this one. */
const limit = (() => {
  const [, setting] = native.group("process").variables().find(([name]) => name === "BODY_PARSER_LIMIT") ?? [];
  if (setting === undefined) return Infinity;
  const unit = UNITS.findLastIndex((name) => setting.toLowerCase().endsWith(name));
  return parseFloat(setting) * 1024 ** Math.max(unit, 0);
})();

/**
 * A name that repeats gets an array.
 * @param {string} form
 * @param {Record<string, any>} fields
 */
function parseForm(form, fields) {
  for (const [name, value] of native.group("url").decodeForm(form)) {
    if (name === "__proto__") continue;
    if (!Object.hasOwn(fields, name)) fields[name] = value;
    else if (Array.isArray(fields[name])) fields[name].push(value);
    else fields[name] = [fields[name], value];
  }
  return fields;
}

/** @param {string} text */
const withoutBom = (text) => (text[0] === "\ufeff" ? text.slice(1) : text);

/**
 * @param {string} type
 * @param {any} error
 */
const invalidBody = (type, error) => ({ status: error instanceof RangeError ? 415 : 400, message: `The body is not valid ${type}: ${error.message}\n` });

/** @param {string} text */
function parseJson(text) {
  if (text === "") return {};
  const value = JSON.parse(text);
  if (typeof value !== "object" || value === null) throw new SyntaxError("the top-level value must be an object or an array");
  return value;
}

/**
 * @param {Uint8Array} bytes
 * @param {string} parameters
 */
function textOf(bytes, parameters) {
  const charset = parameters.includes("charset") && /charset=["']?([^\s"';,]+)/.exec(parameters)?.[1];
  if (!charset || charset === "utf-8") return withoutBom(decode(bytes, "utf8"));
  // TextDecoder takes these two names for Windows-1252, and UTF-16 for little-endian whatever its mark says.
  if (charset === "iso-8859-1" || charset === "latin1") return decode(bytes, "latin1");
  try {
    return new TextDecoder(charset === "utf-16" && bytes[0] === 0xfe ? "utf-16be" : charset).decode(bytes);
  } catch {
    // Senders misspell UTF-8, or name something that is no charset.
    return textOf(bytes, "");
  }
}

/**
 * Decodes a compressed body. It stops once the result is over the limit.
 * @param {Uint8Array} bytes
 * @param {string} encoding
 */
function inflated(bytes, encoding) {
  const [format, ...others] = require("../internal/content-encoding.js").formatsOf(encoding);
  // Senders put a charset or "none" in this header.
  if (!format) return bytes;
  if (others.length > 0) throw new RangeError(`the content encoding ${encoding} is not supported`);
  const codec = new (require("../internal/compression.js"))(format);
  const chunks = [];
  let length = 0;
  for (const chunk of codec.push(bytes)) {
    if ((length += chunk.length) > Math.min(limit, MAX_INFLATED_BYTES)) return undefined;
    chunks.push(chunk);
  }
  return require("../internal/bytes.js").concat([...chunks, ...codec.end()]);
}

/** @param {Exchange} exchange */
function bytesOf(exchange) {
  if (exchange.bytes) return exchange.bytes;
  const rest = exchange.json && !exchange.peeked ? encode(exchange.json, "utf8") : readToEnd(exchange.id);
  return (exchange.bytes = exchange.peeked ? require("../internal/bytes.js").concat([exchange.peeked, rest]) : rest);
}

/** @param {Exchange} exchange */
const bufferOf = (exchange) => Buffer.from(bytesOf(exchange).buffer);

/**
 * Sets `exchange.body`, or returns the response that a bad body gets.
 * @param {Exchange} exchange
 * @param {string} contentType
 * @returns {{ status: number, message: string } | undefined}
 */
function parse(exchange, contentType) {
  if (exchange.json && limit === Infinity) {
    try {
      exchange.body = parseJson(withoutBom(exchange.json));
      return undefined;
    } catch (error) {
      return invalidBody("application/json", error);
    }
  }
  const parameters = contentType.toLowerCase();
  const type = parameters.split(";", 1)[0].trim();
  const isJson = type === "application/json";
  const isForm = type === "application/x-www-form-urlencoded";
  if (!isJson && !isForm && type !== "application/octet-stream" && !type.startsWith("text/")) return undefined;

  const sent = bytesOf(exchange);
  const encoding = exchange.head.includes("\ncontent-encoding\n") && require("../internal/headers.js")(exchange.head.split("\n").slice(2))["content-encoding"];
  try {
    const bytes = encoding ? inflated(sent, encoding) : sent;
    if (!bytes) return { status: 413, message: "The body is too large once it is decompressed.\n" };
    if (bytes.length > limit) return { status: 413, message: "The body is larger than the function's BODY_PARSER_LIMIT.\n" };
    if (type === "application/octet-stream") exchange.body = Buffer.from(bytes.buffer);
    else if (isJson) exchange.body = parseJson(textOf(bytes, parameters));
    else if (isForm) exchange.body = parseForm(textOf(bytes, parameters), {});
    else exchange.body = textOf(bytes, parameters);
  } catch (error) {
    return invalidBody(type, error);
  }
  return undefined;
}

module.exports = { bufferOf, bytesOf, parse, parseForm };
