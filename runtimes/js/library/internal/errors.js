// Errors with Node's codes.
"use strict";

/**
 * @param {ErrorConstructor | TypeErrorConstructor | RangeErrorConstructor} Kind
 * @param {string} code
 * @param {string} message
 */
const coded = (Kind, code, message) => Object.assign(new Kind(message), { code });

/** @type {(name: string, wanted: string, found: unknown) => Error} */
const wrongType = (name, wanted, found) => coded(TypeError, "ERR_INVALID_ARG_TYPE", `The "${name}" argument must be ${wanted}. Received ${found === null ? "null" : typeof found}`);

/** @param {string} message */
const outOfRange = (message) => coded(RangeError, "ERR_OUT_OF_RANGE", message);

/** @type {(name: string, found: unknown) => Error} */
const wrongValue = (name, found) => coded(TypeError, "ERR_INVALID_ARG_VALUE", `The argument '${name}' is invalid. Received ${typeof found === "string" ? `'${found}'` : String(found)}`);

/** @param {unknown} encoding */
const unknownEncoding = (encoding) => coded(TypeError, "ERR_UNKNOWN_ENCODING", `Unknown encoding: ${encoding}`);

/**
 * Returns the value if it is an integer within the limits, and throws otherwise.
 * @param {string} name
 * @param {unknown} value
 */
function integer(name, value, least = 0, most = 2 ** 31 - 1) {
  if (typeof value !== "number") throw wrongType(name, "of type number", value);
  if (Number.isInteger(value) && value >= least && value <= most) return value;
  throw outOfRange(`The value of "${name}" is out of range. It must be ${Number.isInteger(value) ? `>= ${least} and <= ${most}` : "an integer"}. Received ${value}`);
}

/** @type {(what: string, why?: string) => Error} */
const unsupported = (what, why) => coded(Error, "ERR_NOT_SUPPORTED", `${what} is not supported in Scission's nodejs environment${why ? `: ${why}` : ""}`);

/** @type {Set<string>} */
const warned = new Set();

/**
 * Logs that something goes on although it may differ from Node, once for each subject in an instance.
 * @param {string} subject
 * @param {string} consequence
 */
function warnOnce(subject, consequence) {
  if (warned.has(subject)) return;
  warned.add(subject);
  require("./native.js").print(2, `Warning: ${subject} ${consequence}\n`);
}

/** @param {AbortSignal} signal */
const aborted = (signal) => Object.assign(new Error("The operation was aborted", { cause: signal.reason }), { name: "AbortError", code: "ABORT_ERR" });

module.exports = { aborted, coded, integer, outOfRange, unknownEncoding, unsupported, warnOnce, wrongType, wrongValue };
