// Parsing a request's body as Fission does: forms, JSON, text and octet streams.
"use strict";

const native = require("../internal/native.js");
const Request = require("./request.js");

const { decode } = native.group("codec");
const UNITS = ["b", "kb", "mb", "gb"];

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
function parseJson(text) {
  if (text === "") return {};
  const value = JSON.parse(text);
  if (typeof value !== "object" || value === null) throw new SyntaxError("it must be an object or an array");
  return value;
}

/**
 * @param {Uint8Array} bytes
 * @param {string} parameters
 */
function textOf(bytes, parameters) {
  const isLatin = parameters.includes("8859-1") || parameters.includes("latin1");
  const text = decode(bytes, isLatin ? "latin1" : "utf8");
  return text[0] === "\ufeff" ? text.slice(1) : text;
}

/**
 * Sets `request.body`, or returns the response that a bad body gets.
 * @param {Request} request
 * @returns {{ status: number, message: string } | undefined}
 */
function parse(request) {
  const contentType = Request.header(request, "content-type")?.toLowerCase() ?? "";
  const type = contentType.split(";", 1)[0].trim();
  const isJson = type === "application/json";
  const isForm = type === "application/x-www-form-urlencoded";
  if (!isJson && !isForm && type !== "application/octet-stream" && !type.startsWith("text/")) return undefined;

  const bytes = Request.bytes(request);
  if (bytes.length > limit) return { status: 413, message: "The body is larger than the function's BODY_PARSER_LIMIT.\n" };
  try {
    if (type === "application/octet-stream") request.body = request.rawBody;
    else if (isJson) request.body = parseJson(textOf(bytes, contentType));
    else if (isForm) request.body = parseForm(textOf(bytes, contentType), {});
    else request.body = textOf(bytes, contentType);
  } catch (error) {
    return { status: 400, message: `The body is not valid ${type}: ${/** @type {Error} */ (error).message}\n` };
  }
  return undefined;
}

module.exports = { parse, parseForm };
