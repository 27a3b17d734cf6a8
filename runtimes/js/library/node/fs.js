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

for (const [name, call] of Object.entries(calls)) {
  fs[`${name}Sync`] = call;
  fs[name] = (/** @type {any[]} */ ...values) => {
    const callback = typeof values.at(-1) === "function" ? values.pop() : undefined;
    if (!callback && name !== "close") throw require("../internal/errors.js").wrongType("cb", "of type function", callback);
    /** @type {unknown[]} */
    let outcome;
    try {
      outcome = [null, call(...values), ...(name === "read" || name === "write" ? [values[1]] : [])];
    } catch (/** @type {any} */ error) {
      if (!error.syscall) throw error;
      outcome = [error];
    }
    setImmediate(() => callback?.(...outcome));
  };
}
fs.realpath.native = fs.realpath;
fs.realpathSync.native = fs.realpathSync;
fs.exists[PROMISIFIED] = async (/** @type {unknown} */ path) => fs.existsSync(path);
fs.read[PROMISIFIED] = async (/** @type {any[]} */ ...values) => ({ bytesRead: calls.read(...values), buffer: values[1] });
fs.write[PROMISIFIED] = async (/** @type {any[]} */ ...values) => ({ bytesWritten: calls.write(...values), buffer: values[1] });

module.exports = fs;
