// Node's fs, over the function's preopens. Every call is synchronous underneath; only its callback comes later.
"use strict";

const calls = require("../fs/calls.js");

const PROMISIFIED = Symbol.for("nodejs.util.promisify.custom");

/** @type {Record<string, any>} */
const fs = {
  ...require("../fs/stats.js"),
  /** @param {unknown} path */
  existsSync(path) {
    try {
      return calls.stat(path) !== undefined;
    } catch {
      return false;
    }
  },
  /** @type {(path: unknown, callback: Function) => void} */
  exists: (path, callback) => void setImmediate(() => callback(fs.existsSync(path))),
  /** @param {unknown[]} values */
  createReadStream: (...values) => new fs.ReadStream(...values),
  /** @param {unknown[]} values */
  createWriteStream: (...values) => new fs.WriteStream(...values),
  /** @type {(patterns: string | string[], options?: object) => unknown[]} */
  globSync: (patterns, options) => [...require("../fs/glob.js").glob(patterns, options)],
  /** @type {(patterns: string | string[], ...rest: any[]) => void} */
  glob(patterns, ...rest) {
    const callback = rest.pop();
    setImmediate(callback, null, fs.globSync(patterns, rest[0]));
  },
  /** @param {unknown} path */
  watch: (path) => require("../fs/watch.js")("watch", calls.realpath(path)),
  /** Unlike `watch`, this accepts a missing file. @param {any} path */
  watchFile: (path) => require("../fs/watch.js")("watchFile", fs.existsSync(path) ? calls.realpath(path) : require("./path.js").resolve(String(path))),
  unwatchFile() {},
  /** @type {(path: unknown, options?: { type?: string }) => Promise<Blob>} */
  openAsBlob: async (path, options) => new Blob([calls.readFile(path)], options),
};

/** @type {(name: string, load: () => unknown) => void} */
function lazily(name, load) {
  /** @this {object} @param {unknown} value */
  function set(value) {
    Object.defineProperty(this, name, { value, enumerable: true, writable: true, configurable: true });
  }
  Object.defineProperty(fs, name, { enumerable: true, configurable: true, get: load, set });
}
lazily("promises", () => require("./fs/promises.js"));
lazily("ReadStream", () => require("../fs/streams.js").ReadStream);
lazily("WriteStream", () => require("../fs/streams.js").WriteStream);

/** The calls whose callback also gets the buffer, and the names of the two results. @type {Record<string, string[] | undefined>} */
const RESULTS = { read: ["bytesRead", "buffer"], readv: ["bytesRead", "buffers"], write: ["bytesWritten", "buffer"], writev: ["bytesWritten", "buffers"] };

for (const [name, call] of Object.entries(calls)) {
  const results = RESULTS[name];
  fs[`${name}Sync`] = call;
  fs[name] = (/** @type {any[]} */ ...values) => {
    const callback = typeof values.at(-1) === "function" ? values.pop() : undefined;
    if (!callback && name !== "close") throw require("../internal/errors.js").wrongType("cb", "of type function", callback);
    // Its filter may have to be waited for.
    if (name === "cp") return void fs.promises.cp(...values).then(() => setImmediate(callback, null), (/** @type {unknown} */ error) => setImmediate(callback, error));
    if (name === "read" && !ArrayBuffer.isView(values[1])) values = [values[0], values[1]?.buffer ?? Buffer.alloc(16384), values[1]];
    /** @type {unknown[]} */
    let outcome;
    try {
      const result = call(...values);
      outcome = results ? [null, result, values[1]] : result === undefined ? [null] : [null, result];
    } catch (/** @type {any} */ error) {
      if (!error.syscall && error.name !== "AbortError") throw error;
      outcome = [error];
    }
    setImmediate(() => callback?.(...outcome));
  };
  if (!results) continue;
  fs[name][PROMISIFIED] = (/** @type {unknown[]} */ ...values) =>
    new Promise((resolve, reject) => {
      fs[name](...values, (/** @type {unknown} */ error, /** @type {number} */ count, /** @type {unknown} */ buffer) => (error ? reject(error) : resolve({ [results[0]]: count, [results[1]]: buffer })));
    });
}
fs.realpath.native = fs.realpath;
fs.realpathSync.native = fs.realpathSync;
fs.exists[PROMISIFIED] = async (/** @type {unknown} */ path) => fs.existsSync(path);

module.exports = fs;
