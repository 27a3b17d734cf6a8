// npm's assert, which predates Node's taking NaN for equal to itself.
"use strict";

const assert = require("assert/");

const { equal, notEqual } = assert;

/** @type {(values: unknown[]) => boolean} */
const areNaN = (values) => Number.isNaN(values[0]) && Number.isNaN(values[1]);

assert.equal = (/** @type {unknown[]} */ ...values) => (areNaN(values) ? undefined : equal(...values));
assert.notEqual = (/** @type {unknown[]} */ ...values) => (areNaN(values) ? assert.notStrictEqual : notEqual)(...values);

module.exports = assert;
