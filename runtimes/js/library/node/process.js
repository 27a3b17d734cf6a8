// Node's process object. It claims to be Node 22 on Linux, as packages expect.
"use strict";

const native = require("../internal/native.js");
const { now } = require("../internal/globals.js");

const system = native.group("process");
const started = now();
const VERSION = "22.12.0";

const EMITTER_METHODS = ["on", "once", "addListener", "prependListener", "prependOnceListener", "off", "removeListener", "removeAllListeners", "emit", "listenerCount", "listeners", "rawListeners", "eventNames", "setMaxListeners", "getMaxListeners"];

/** Streams can be piped into it. */
class Output {
  isTTY = false;
  writable = true;

  /** @param {1 | 2} fd */
  constructor(fd) {
    this.fd = fd;
    /** @type {(chunk: string | Uint8Array, ...rest: unknown[]) => boolean} */
    this.write = (chunk, ...rest) => {
      native.print(fd, typeof chunk === "string" && typeof rest[0] === "string" ? require("../internal/bytes.js").toBytes(chunk, rest[0]) : chunk);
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
  const nanoseconds = Math.round(now() * 1e6) - (since[0] * 1e9 + since[1]);
  return [Math.floor(nanoseconds / 1e9), nanoseconds % 1e9];
}
hrtime.bigint = () => BigInt(Math.round(now() * 1e6));

/** Values become strings, and `Date` follows TZ. Reading has no trap, so it runs no JavaScript. @type {ProxyHandler<Record<string | symbol, string>>} */
const VARIABLES = {
  // @ts-expect-error -- without a prototype, a missing trap is found missing at once
  __proto__: null,
  set(variables, name, value, receiver) {
    // An object that only inherits from the variables keeps its own values.
    if (receiver !== env) return Reflect.set({}, name, value, receiver);
    variables[name] = `${value}`;
    if (name === "TZ") system.setTimeZone(variables.TZ);
    return true;
  },
  deleteProperty(variables, name) {
    if (name === "TZ") system.setTimeZone(undefined);
    return delete variables[name];
  },
};
/** @type {Record<string, string>} */
const env = new Proxy(Object.fromEntries(system.variables()), VARIABLES);

const { loading } = require("../internal/contract.js");
if (!loading.isOver) {
  // A getter would make `"PORT" in process.env` true for every function.
  Object.setPrototypeOf(env, new Proxy({}, { get: (object, name, receiver) => (name === "PORT" ? require("../entry/port.js").offerPort() : Reflect.get(object, name, receiver)) }));
  loading.stopOfferingPort = () => Object.setPrototypeOf(env, Object.prototype);
}

/** @param {any} warning @param {any} [type] a name, or options @param {unknown} [code] */
function emitWarning(warning, type, code) {
  const options = typeof type === "object" && type ? type : { type, code };
  const fields = Object.entries({ name: options.type, code: options.code, detail: options.detail }).filter(([, value]) => typeof value === "string");
  if (!(warning instanceof Error)) warning = Object.assign(new Error(warning), { name: "Warning" }, Object.fromEntries(fields));
  if (warning.name === "DeprecationWarning" && Reflect.get(process, "noDeprecation")) return;
  native.print(2, `${warning.code ? `[${warning.code}] ` : ""}${warning}\n${warning.detail ? `${warning.detail}\n` : ""}`);
  if (Reflect.get(process, "_events")) system.nextTick(() => process.emit("warning", warning));
}

/** All of the instance's memory counts as its heap. */
const memoryUsage = () => ({ rss: system.memory(), heapTotal: system.memory(), heapUsed: system.memory(), external: 0, arrayBuffers: 0 });
memoryUsage.rss = system.memory;

class Process {
  title = "node";
  version = `v${VERSION}`;
  versions = { node: VERSION };
  release = { name: "node" };
  platform = "linux";
  arch = "wasm32";
  pid = 1;
  ppid = 0;
  config = { variables: {} };
  argv = ["node", "/userfunc/deployarchive"];
  argv0 = "node";
  /** @type {string[]} */
  execArgv = [];
  execPath = "/usr/bin/node";
  features = {};
  env = env;
  stdout = new Output(1);
  stderr = new Output(2);
  hrtime = hrtime;
  cwd = () => "/userfunc/deployarchive";
  chdir = () => {
    throw require("../internal/errors.js").unsupported("process.chdir");
  };
  memoryUsage = memoryUsage;
  umask = () => 0o22;
  uptime = () => (now() - started) / 1000;
  /** @type {number | undefined} */
  exitCode;
  exit = (code = this.exitCode ?? 0) => system.exit(Number(code));
  /** @type {(callback: Function, ...values: unknown[]) => void} */
  nextTick = (callback, ...values) => {
    if (typeof callback !== "function") throw require("../internal/errors.js").wrongType("callback", "of type function", callback);
    system.nextTick(() => callback(...values));
  };
  emitWarning = emitWarning;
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

const EXTRAS = ["availableMemory", "constrainedMemory", "cpuUsage", "kill", "loadEnvFile", "resourceUsage", "stdin"];

module.exports = new Process();
require("../internal/lazy-members.js")(module.exports, Object.fromEntries(EXTRAS.map((name) => [name, () => require("../internal/process-extras.js")[name]])));
