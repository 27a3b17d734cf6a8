// Node's assert. Most packages only call it with a condition, so the rest loads when it is needed.
"use strict";

const errors = () => require("../internal/errors.js");
const deep = () => require("../internal/comparisons.js");
const inspect = (/** @type {unknown} */ value) => require("../internal/inspect.js").inspect(value);

/**
 * The user's message may be an error, to throw in place of ours.
 * @param {{ actual?: unknown, expected?: unknown, message?: unknown, operator: string }} details
 * @param {string} [usualMessage]
 */
function failure(details, usualMessage) {
  if (details.message instanceof Error) return details.message;
  return Object.assign(new (require("../assert/error.js"))({ ...details, message: details.message ?? usualMessage }), { generatedMessage: !details.message });
}

/** @param {unknown} [actual] @param {unknown} [message] */
function ok(actual, message) {
  if (!actual) throw failure({ actual, expected: true, message, operator: "==" }, arguments.length === 0 ? "No value argument passed to `assert.ok()`" : undefined);
}

/** @type {(one: unknown, other: unknown) => boolean} */
// oxlint-disable-next-line eqeqeq -- this is what the loose comparison means
const isEqual = (one, other) => one == other || (Number.isNaN(one) && Number.isNaN(other));

/** @param {string} operator @param {(actual: unknown, expected: unknown) => boolean} holds */
const comparison = (operator, holds) =>
  function (/** @type {unknown} */ actual, /** @type {unknown} */ expected, /** @type {unknown} */ message) {
    if (arguments.length < 2) throw errors().labelled(TypeError, "ERR_MISSING_ARGS", 'The "actual" and "expected" arguments must be specified');
    if (!holds(actual, expected)) throw failure({ actual, expected, message, operator });
  };

/** @param {"match" | "doesNotMatch"} operator */
const matching = (operator) => (/** @type {unknown} */ actual, /** @type {RegExp} */ expected, /** @type {unknown} */ message) => {
  if (!require("./util/types.js").isRegExp(expected)) throw errors().wrongType("regexp", "an instance of RegExp", expected);
  const details = { actual, expected, message, operator };
  if (typeof actual !== "string") throw failure(details, `The "string" argument must be of type string. Received type ${typeof actual} (${inspect(actual)})`);
  if (expected.test(actual) !== (operator === "match")) throw failure(details, `The input ${operator === "match" ? "did not" : "was expected to not"} match the regular expression ${inspect(expected)}. Input:\n\n${inspect(actual)}\n`);
};

/** @param {string} name */
const throwing = (name) => (/** @type {unknown} */ work, /** @type {unknown[]} */ ...rest) => require("../assert/throwing.js")[name](work, ...rest);

/** With several arguments, it has its deprecated form. @param {any[]} values */
function fail(...values) {
  if (values.length < 2) throw failure({ message: values[0], operator: "fail" }, "Failed");
  const [actual, expected, message, operator = values.length === 2 ? "!=" : "fail"] = values;
  throw failure({ actual, expected, message, operator });
}

/** @param {any} actual */
function ifError(actual) {
  if (actual === undefined || actual === null) return;
  const text = typeof actual === "object" && typeof actual.message === "string" ? actual.message || (actual.constructor?.name ?? "") : inspect(actual);
  throw failure({ actual, expected: null, message: `ifError got unwanted exception: ${text}`, operator: "ifError" });
}

/** @param {unknown[]} values */
const strict = (...values) => ok(...values);

const assert = Object.assign(ok, {
  ok,
  fail,
  ifError,
  strict,
  equal: comparison("==", isEqual),
  notEqual: comparison("!=", (one, other) => !isEqual(one, other)),
  strictEqual: comparison("strictEqual", Object.is),
  notStrictEqual: comparison("notStrictEqual", (one, other) => !Object.is(one, other)),
  deepEqual: comparison("deepEqual", (one, other) => deep().isDeepEqual(one, other)),
  notDeepEqual: comparison("notDeepEqual", (one, other) => !deep().isDeepEqual(one, other)),
  deepStrictEqual: comparison("deepStrictEqual", (one, other) => deep().isDeepStrictEqual(one, other)),
  notDeepStrictEqual: comparison("notDeepStrictEqual", (one, other) => !deep().isDeepStrictEqual(one, other)),
  partialDeepStrictEqual: comparison("partialDeepStrictEqual", (one, other) => deep().contains(one, other)),
  match: matching("match"),
  doesNotMatch: matching("doesNotMatch"),
  throws: throwing("throws"),
  doesNotThrow: throwing("doesNotThrow"),
  rejects: throwing("rejects"),
  doesNotReject: throwing("doesNotReject"),
});
Object.assign(strict, assert, { equal: assert.strictEqual, notEqual: assert.notStrictEqual, deepEqual: assert.deepStrictEqual, notDeepEqual: assert.notDeepStrictEqual });
for (const mode of [assert, strict]) require("../internal/lazy-members.js")(mode, { AssertionError: () => require("../assert/error.js") });

module.exports = assert;
