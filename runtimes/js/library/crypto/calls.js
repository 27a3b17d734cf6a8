// What the parts of node:crypto share in taking arguments and in reporting results.
"use strict";

const { toBytes } = require("../internal/bytes.js");
const { coded, wrongType, wrongValue } = require("../internal/errors.js");

/** @type {(name: string, value: unknown) => string} */
function text(name, value) {
  if (typeof value !== "string") throw wrongType(name, "of type string", value);
  return value;
}

/** @type {(name: string, value: unknown) => Record<string, any>} */
function record(name, value) {
  if (typeof value !== "object" || value === null) throw wrongType(name, "of type object", value);
  return value;
}

/** The argument of an `update` method. @type {(data: unknown, encoding?: string) => Uint8Array | string} */
function chunkOf(data, encoding) {
  if (typeof data !== "string") return toBytes(data);
  if (encoding === "hex" && data.length % 2) throw wrongValue("encoding", encoding);
  return encoding && Buffer.isEncoding(encoding) ? toBytes(data, encoding) : data;
}

/**
 * Calls the host, and gives a failure the class and code that it has in Node. What the host lacks is still reported as that.
 * @template Result
 * @param {ErrorConstructor | TypeErrorConstructor | RangeErrorConstructor} Kind
 * @param {string} code
 * @param {() => Result} work
 */
function failingAs(Kind, code, work) {
  try {
    return work();
  } catch (/** @type {any} */ error) {
    throw error.code === "ERR_NOT_SUPPORTED" ? error : coded(Kind, code, error.message);
  }
}

/**
 * Does the work now, and passes its results or its failure to the callback later.
 * @param {unknown} callback
 * @param {() => unknown[]} work
 */
function report(callback, work) {
  if (typeof callback !== "function") throw wrongType("callback", "of type function", callback);
  try {
    process.nextTick(callback, null, ...work());
  } catch (error) {
    process.nextTick(callback, error);
  }
}

module.exports = { chunkOf, failingAs, record, report, text };
