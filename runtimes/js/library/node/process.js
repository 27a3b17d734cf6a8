// Node's process object. It claims to be Node 22 on Linux, as packages expect.
"use strict";

const native = require("../internal/native.js");

const system = native.group("process");
const started = performance.now();
const VERSION = "22.12.0";

const EMITTER_METHODS = ["on", "once", "addListener", "prependListener", "off", "removeListener", "removeAllListeners", "emit", "listenerCount", "listeners", "setMaxListeners", "getMaxListeners"];

/** Streams can be piped into it. */
class Output {
  isTTY = false;
  writable = true;

  /** @param {1 | 2} fd */
  constructor(fd) {
    this.fd = fd;
    /** @type {(chunk: string | Uint8Array, ...rest: unknown[]) => boolean} */
    this.write = (chunk, ...rest) => {
      native.print(fd, chunk);
      const callback = rest.at(-1);
      if (typeof callback === "function") system.nextTick(() => callback());
      return true;
    };
  }

  /** @param {unknown} [chunk] */
  end(chunk) {
    if (typeof chunk === "string" || chunk instanceof Uint8Array) this.write(chunk);
    return this;
  }
}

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
  argv = ["node", "/userfunc/deployarchive"];
  argv0 = "node";
  /** @type {string[]} */
  execArgv = [];
  execPath = "/usr/bin/node";
  features = {};
  env = Object.fromEntries(system.variables());
  stdout = new Output(1);
  stderr = new Output(2);
  hrtime = hrtime;
  cwd = () => "/userfunc/deployarchive";
  chdir = () => {
    throw require("../internal/errors.js").unsupported("process.chdir");
  };
  /** All of the instance's memory counts as its heap. */
  memoryUsage = () => ({ rss: system.memory(), heapTotal: system.memory(), heapUsed: system.memory(), external: 0, arrayBuffers: 0 });
  umask = () => 0o22;
  uptime = () => (performance.now() - started) / 1000;
  exit = (code = 0) => system.exit(code);
  /** @type {(callback: Function, ...values: unknown[]) => void} */
  nextTick = (callback, ...values) => system.nextTick(() => callback(...values));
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

for (const Emitter of [Process, Output]) {
  require("../internal/lazy-base.js")(Emitter, () => require("./events.js"), EMITTER_METHODS, (emitter, EventEmitter) => EventEmitter.call(emitter));
}

module.exports = new Process();
