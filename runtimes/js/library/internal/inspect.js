// Node's own `inspect` and `format`.
"use strict";

// As it loads, it copies the members of Atomics, which QuickJS lacks where there are no threads.
Object.defineProperty(globalThis, "Atomics", { value: {}, configurable: true });
module.exports = require("node-inspect-extracted");
Reflect.deleteProperty(globalThis, "Atomics");
