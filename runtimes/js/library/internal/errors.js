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

/** @type {(what: string, why?: string) => Error} */
const unsupported = (what, why) => coded(Error, "ERR_NOT_SUPPORTED", `${what} is not supported in Scission's nodejs environment${why ? `: ${why}` : ""}`);

/** @param {AbortSignal} signal */
const aborted = (signal) => Object.assign(new Error("The operation was aborted", { cause: signal.reason }), { name: "AbortError", code: "ABORT_ERR" });

module.exports = { aborted, coded, outOfRange, unsupported, wrongType };
