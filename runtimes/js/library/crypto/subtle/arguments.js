// Converts the arguments of crypto.subtle as Web IDL does, and makes its errors.
"use strict";

const { coded, wrongType, wrongValue } = require("../../internal/errors.js");

const FORMATS = ["raw", "pkcs8", "spki", "jwk"];
const USAGES = ["encrypt", "decrypt", "sign", "verify", "deriveKey", "deriveBits", "wrapKey", "unwrapKey"];

/** @type {(name: "DataError" | "InvalidAccessError" | "NotSupportedError" | "OperationError" | "SyntaxError", message: string) => Error} */
const refusal = (name, message) => new DOMException(message, name);

/**
 * Gives any failure of the work this name. What the host lacks is still reported as that.
 * @template Result
 * @param {"DataError" | "OperationError"} name
 * @param {() => Result} work
 */
function refusingAs(name, work) {
  try {
    return work();
  } catch (/** @type {any} */ error) {
    throw error instanceof DOMException ? error : refusal(error.code === "ERR_NOT_SUPPORTED" ? "NotSupportedError" : name, error.message);
  }
}

/** @type {(bits: number) => (value: unknown, name: string) => number} */
const unsigned = (bits) => (value, name) => {
  const number = Math.trunc(Number(value));
  if (!Number.isFinite(number)) throw coded(TypeError, "ERR_INVALID_ARG_TYPE", `${name} is not a finite number`);
  if (number < 0 || number >= 2 ** bits) throw coded(TypeError, "ERR_OUT_OF_RANGE", `${name} is outside the range of 0 to ${2 ** bits - 1}`);
  return number;
};

/** @param {unknown} format */
function formatOf(format) {
  if (!FORMATS.includes(String(format))) throw wrongValue("format", format);
  return String(format);
}

/** @param {any} given @returns {string[]} */
function usagesOf(given) {
  if (typeof given !== "object" || !given?.[Symbol.iterator]) throw wrongType("keyUsages", "an array", given);
  const usages = [...new Set(Array.from(given, String))];
  for (const usage of usages) if (!USAGES.includes(usage)) throw wrongValue("keyUsages", usage);
  return usages;
}

module.exports = { formatOf, refusal, refusingAs, unsigned, usagesOf };
