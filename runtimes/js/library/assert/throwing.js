// The assertions about what a function throws, or a promise rejects with.
"use strict";

const AssertionError = require("./error.js");
const { checkType, describeType, labelled, wrongType, wrongValue } = require("../internal/errors.js");
const types = require("../node/util/types.js");

/** @type {(value: unknown, options?: object) => string} */
const inspect = (value, options) => require("../internal/inspect.js").inspect(value, options);

/** What some work threw, if it did. @typedef {{ error: any } | undefined} Outcome */

/** @param {Function} work @returns {Outcome} */
function outcomeOf(work) {
  checkType("fn", work, "function");
  try {
    work();
  } catch (error) {
    return { error };
  }
  return undefined;
}

/** @param {any} work a promise, or a function that returns one @returns {Promise<Outcome>} */
async function eventualOutcomeOf(work) {
  const promise = typeof work === "function" ? work() : work;
  if (!types.isPromise(promise) && !(typeof promise === "object" && typeof promise?.then === "function" && typeof promise.catch === "function")) {
    if (typeof work !== "function") throw wrongType("promiseFn", "of type function or an instance of Promise", work);
    throw labelled(TypeError, "ERR_INVALID_RETURN_VALUE", `Expected instance of Promise to be returned from the "promiseFn" function but got ${describeType(promise)}.`);
  }
  try {
    await promise;
  } catch (error) {
    return { error };
  }
  return undefined;
}

/** @type {(error: any, expected: any, key: string) => boolean} */
const matchesPattern = (error, expected, key) => typeof error[key] === "string" && types.isRegExp(expected[key]) && expected[key].test(error[key]);

/** Says how an error differs from the properties of an object, if it does. @param {any} error @param {any} expected */
function propertyMismatch(error, expected) {
  const operator = "deepStrictEqual";
  if (typeof error !== "object" || error === null) return new AssertionError({ actual: error, expected, operator }).message;
  const keys = [...Object.keys(expected), ...(expected instanceof Error ? ["name", "message"] : [])];
  if (keys.length === 0) throw wrongValue("error", expected, "may not be an empty object");
  const { isDeepStrictEqual } = require("../internal/comparisons.js");
  if (keys.every((key) => matchesPattern(error, expected, key) || (key in error && isDeepStrictEqual(error[key], expected[key])))) return undefined;
  // oxlint-disable-next-line no-extraneous-class -- its name heads the diff
  class Comparison {}
  const [found, wanted] = [error, expected].map((side) => Object.assign(new Comparison(), Object.fromEntries(keys.filter((key) => key in side).map((key) => [key, (matchesPattern(error, expected, key) ? error : side)[key]]))));
  return new AssertionError({ actual: found, expected: wanted, operator }).message;
}

/** Says how an error differs from a pattern, an object, a class or a test, if it does. @param {any} error @param {any} expected */
function mismatch(error, expected) {
  if (types.isRegExp(expected)) return expected.test(String(error)) ? undefined : `The input did not match the regular expression ${inspect(expected)}. Input:\n\n${inspect(String(error))}\n`;
  if (typeof expected !== "function") return propertyMismatch(error, expected);
  if (expected.prototype !== undefined && error instanceof expected) return undefined;
  const isError = types.isNativeError(error) || error instanceof Error;
  if (Object.prototype.isPrototypeOf.call(Error, expected)) {
    const name = isError ? error.constructor?.name || error.name : inspect(error, { depth: -1 });
    const found = isError && name === expected.name ? "an error with identical name but a different prototype." : `"${name}"`;
    return `The error is expected to be an instance of "${expected.name}". Received ${found}${isError && error.message ? `\n\nError message:\n\n${error.message}` : ""}`;
  }
  const verdict = expected.call({}, error);
  if (verdict === true) return undefined;
  return `The ${expected.name ? `"${expected.name}" ` : ""}validation function is expected to return "true". Received ${inspect(verdict)}${isError ? `\n\nCaught error:\n\n${error}` : ""}`;
}

/** @param {"throws" | "rejects"} operator @param {Outcome} outcome @param {any[]} rest */
function demand(operator, outcome, rest) {
  let [expected, message] = rest;
  if (typeof expected === "string" && rest.length === 1) {
    const subject = outcome?.error === expected ? "error" : outcome?.error?.message === expected ? "error message" : undefined;
    if (subject) throw labelled(TypeError, "ERR_AMBIGUOUS_ARGUMENT", `The "error/message" argument is ambiguous. The ${subject} "${expected}" is identical to the message.`);
    [expected, message] = [undefined, expected];
  }
  if (Object(expected ?? Object) !== (expected ?? Object)) throw wrongType("error", "of type function or an instance of Error, RegExp, or Object", expected);
  if (!outcome) throw new AssertionError({ expected, operator, message: `Missing expected ${operator === "throws" ? "exception" : "rejection"}${expected?.name ? ` (${expected.name})` : ""}${message ? `: ${message}` : "."}` });
  const why = expected && mismatch(outcome.error, expected);
  if (why) throw message instanceof Error ? message : Object.assign(new AssertionError({ actual: outcome.error, expected, operator, message: message || why }), { generatedMessage: !message });
}

/** @param {"doesNotThrow" | "doesNotReject"} operator @param {Outcome} outcome @param {any[]} rest */
function forbid(operator, outcome, rest) {
  if (!outcome) return;
  const [expected, message] = typeof rest[0] === "string" ? [undefined, rest[0]] : rest;
  if (expected && typeof expected !== "function" && !types.isRegExp(expected)) throw wrongType("expected", "of type function or an instance of RegExp", expected);
  if (expected && mismatch(outcome.error, expected)) throw outcome.error;
  const kind = operator === "doesNotThrow" ? "exception" : "rejection";
  throw new AssertionError({ actual: outcome.error, expected, operator, message: `Got unwanted ${kind}${message ? `: ${message}` : "."}\nActual message: "${outcome.error?.message}"` });
}

/** @type {Record<string, (work: any, ...rest: unknown[]) => unknown>} */
module.exports = {
  throws: (work, ...rest) => demand("throws", outcomeOf(work), rest),
  doesNotThrow: (work, ...rest) => forbid("doesNotThrow", outcomeOf(work), rest),
  rejects: async (work, ...rest) => demand("rejects", await eventualOutcomeOf(work), rest),
  doesNotReject: async (work, ...rest) => forbid("doesNotReject", await eventualOutcomeOf(work), rest),
};
