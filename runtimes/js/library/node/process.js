// What code may learn of its process. It passes for Node 22 on Linux, as packages expect.
"use strict";

const native = require("../internal/native.js");

const system = native.group("process");
const started = performance.now();
const VERSION = "22.12.0";

/** @param {1 | 2} fd */
const output = (fd) => ({
  fd,
  isTTY: false,
  /** @param {string | Uint8Array} chunk @param {...unknown} rest */
  write(chunk, ...rest) {
    native.print(fd, chunk);
    const callback = rest.at(-1);
    if (typeof callback === "function") queueMicrotask(() => callback());
    return true;
  },
});

/** @param {[number, number]} since */
function hrtime(since = [0, 0]) {
  const nanoseconds = Math.round(performance.now() * 1e6) - (since[0] * 1e9 + since[1]);
  return [Math.floor(nanoseconds / 1e9), nanoseconds % 1e9];
}
hrtime.bigint = () => BigInt(Math.round(performance.now() * 1e6));

class Process {
  title = "node";
  version = `v${VERSION}`;
  versions = { node: VERSION };
  release = { name: "node" };
  platform = "linux";
  arch = "wasm32";
  pid = 1;
  argv = ["node"];
  /** @type {string[]} */
  execArgv = [];
  execPath = "/usr/bin/node";
  features = {};
  env = Object.fromEntries(system.variables());
  stdout = output(1);
  stderr = output(2);
  hrtime = hrtime;
  cwd = () => "/userfunc/deployarchive";
  umask = () => 0o22;
  uptime = () => (performance.now() - started) / 1000;
  exit = (code = 0) => system.exit(code);
  /** @type {(callback: Function, ...values: unknown[]) => void} */
  nextTick = (callback, ...values) => queueMicrotask(() => callback(...values));
  /** @param {unknown} warning */
  emitWarning = (warning) => native.print(2, `${warning instanceof Error ? warning : `Warning: ${warning}`}\n`);
  /** @param {string} name */
  getBuiltinModule = (name) => {
    try {
      return native.requireFor("")(name.startsWith("node:") ? name : `node:${name}`);
    } catch {
      return undefined;
    }
  };

  get [Symbol.toStringTag]() {
    return "process";
  }
}

require("../internal/lazy-base.js")(
  Process,
  () => require("./events.js"),
  ["on", "once", "addListener", "prependListener", "off", "removeListener", "removeAllListeners", "emit", "listenerCount", "listeners", "setMaxListeners"],
  (process, EventEmitter) => EventEmitter.call(process),
);

module.exports = new Process();
