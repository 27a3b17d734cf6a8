// Errors with Node's codes.
"use strict";

/** @type {(value: unknown, options?: object) => string} */
const inspect = (value, options) => require("./inspect.js").inspect(value, options);

/** @this {Error & { code: string }} */
function toString() {
  return `${this.name} [${this.code}]: ${this.message}`;
}

/**
 * @param {ErrorConstructor | TypeErrorConstructor | RangeErrorConstructor} Kind
 * @param {string} code
 * @param {string} message
 */
const coded = (Kind, code, message) => Object.assign(new Kind(message), { code });

/** Node's own checks also name the code when the error is made a string, and code matches on that. @type {typeof coded} */
const labelled = (Kind, code, message) => Object.defineProperty(coded(Kind, code, message), "toString", { value: toString, writable: true, configurable: true });

/** What follows "Received" when a value has the wrong type. @param {any} value */
function describeType(value) {
  if (value === null || value === undefined) return String(value);
  if (typeof value === "function") return `function ${value.name}`;
  if (typeof value === "object") return value.constructor?.name === undefined ? inspect(value, { depth: -1 }) : `an instance of ${value.constructor.name}`;
  if (typeof value !== "string") return `type ${typeof value} (${typeof value === "symbol" ? String(value) : numeral(value)})`;
  const text = value.length > 28 ? `${value.slice(0, 25)}...` : value;
  return `type string (${text.includes("'") ? JSON.stringify(text) : `'${text}'`})`;
}

/** @param {unknown} value */
const numeral = (value) => (Object.is(value, -0) ? "-0" : `${value}${typeof value === "bigint" ? "n" : ""}`);

/** @param {string} name */
const roleOf = (name) => (name.includes(".") ? "property" : "argument");

/** A name that ends in "argument", such as "first argument", is not quoted. @type {(name: string, wanted: string, found: unknown) => Error} */
const wrongType = (name, wanted, found) => labelled(TypeError, "ERR_INVALID_ARG_TYPE", `The ${name.endsWith(" argument") ? name : `"${name}" ${roleOf(name)}`} must be ${wanted}. Received ${describeType(found)}`);

/** @param {string} message */
const outOfRange = (message) => labelled(RangeError, "ERR_OUT_OF_RANGE", message);

/** @type {(name: string, range: string, found: any) => Error} */
function notInRange(name, range, found) {
  const isNumeric = typeof found === "bigint" || typeof found === "number";
  const text = isNumeric ? numeral(found) : inspect(found);
  const isLong = isNumeric && (found > 2 ** 32 || found < -(2 ** 32)) && /^-?\d+n?$/.test(text);
  return outOfRange(`The value of "${name}" is out of range. It must be ${range}. Received ${isLong ? text.replace(/\B(?=(?:\d{3})+n?$)/g, "_") : text}`);
}

/** @type {(name: string, found: unknown, reason?: string) => Error} */
function wrongValue(name, found, reason = "is invalid") {
  const text = inspect(found);
  return labelled(TypeError, "ERR_INVALID_ARG_VALUE", `The ${roleOf(name)} '${name}' ${reason}. Received ${text.length > 128 ? `${text.slice(0, 128)}...` : text}`);
}

/** @param {string} [name] */
const outOfBounds = (name) => labelled(RangeError, "ERR_BUFFER_OUT_OF_BOUNDS", name ? `"${name}" is outside of buffer bounds` : "Attempt to access memory outside buffer bounds");

/** @param {unknown} encoding */
const unknownEncoding = (encoding) => labelled(TypeError, "ERR_UNKNOWN_ENCODING", `Unknown encoding: ${typeof encoding === "string" ? encoding : require("./inspect.js").format("%s", encoding)}`);

/**
 * Returns the value if it is an integer within the limits, and throws otherwise.
 * @param {string} name
 * @param {unknown} value
 */
function integer(name, value, least = 0, most = 2 ** 31 - 1) {
  if (typeof value !== "number") throw wrongType(name, "of type number", value);
  if (Number.isInteger(value) && value >= least && value <= most) return value;
  throw notInRange(name, Number.isInteger(value) ? `>= ${least} && <= ${most}` : "an integer", value);
}

/**
 * Throws unless the value is of the type. Neither null nor an array counts as an object.
 * @param {string} name
 * @param {unknown} value
 * @param {"boolean" | "function" | "number" | "object" | "string"} type
 */
function checkType(name, value, type) {
  if (typeof value !== type || value === null || Array.isArray(value)) throw wrongType(name, `of type ${type}`, value);
}

/** Like Node, it accepts a polyfill's signal. @param {string} name @param {unknown} signal */
function checkSignal(name, signal) {
  if (typeof signal !== "object" || signal === null || !("aborted" in signal)) throw wrongType(name, "an instance of AbortSignal", signal);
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

module.exports = { aborted, checkSignal, checkType, coded, describeType, integer, labelled, notInRange, outOfBounds, outOfRange, unknownEncoding, unsupported, warnOnce, wrongType, wrongValue };
