// The globals that Node has and QuickJS lacks. Each loads its module when it is first read.
"use strict";

/**
 * @param {string[]} names
 * @param {(name: string) => unknown} load
 */
function lazily(names, load) {
  for (const name of names) {
    /** @param {unknown} value */
    const set = (value) => {
      Object.defineProperty(globalThis, name, { value, writable: true, configurable: true });
      return value;
    };
    Object.defineProperty(globalThis, name, { get: () => set(load(name)), set, configurable: true });
  }
}

/** @type {(load: () => any) => (name: string) => unknown} */
const from = (load) => (name) => load()[name];

globalThis.global = globalThis;
lazily(["console"], () => require("../node/console.js"));
lazily(["process"], () => require("../node/process.js"));
lazily(["Buffer"], from(() => require("../node/buffer.js")));
lazily(["URL", "URLSearchParams"], from(() => require("../web/url.js")));
lazily(
  ["setTimeout", "setInterval", "setImmediate", "clearTimeout", "clearInterval", "clearImmediate"],
  from(() => require("../node/timers.js")),
);
