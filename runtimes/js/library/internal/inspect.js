// Node's own `inspect` and `format`.
"use strict";

// As it loads, it copies the members of Atomics, which QuickJS lacks where there are no threads.
const hasAtomics = "Atomics" in globalThis;
if (!hasAtomics) Object.defineProperty(globalThis, "Atomics", { value: {}, configurable: true });
const formatter = require("node-inspect-extracted");
if (!hasAtomics) Reflect.deleteProperty(globalThis, "Atomics");

// Later versions of Node colour each part of a pattern.
Object.assign(formatter.inspect.styles, { regexp: "red" });

/** The properties of a Buffer other than its bytes, on one line and without braces. @param {any} bytes @param {any} options */
function inspectProperties(bytes, options) {
  const { constants, getOwnNonIndexProperties } = require("../util/inspect-engine.js");
  const keys = getOwnNonIndexProperties(bytes, options.showHidden ? constants.ALL_PROPERTIES : constants.ONLY_ENUMERABLE);
  return keys.length === 0 ? "" : formatter.inspect(Object.fromEntries(keys.map((key) => [key, bytes[key]])), { ...options, breakLength: Infinity, compact: true }).slice(2, -2);
}

module.exports = { ...formatter, inspectProperties };
