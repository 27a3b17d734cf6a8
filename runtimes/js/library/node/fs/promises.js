// Node's fs, as promises.
"use strict";

const calls = require("../../fs/calls.js");

/** A FileHandle's methods, and the call that each makes with its descriptor. */
const METHODS = { appendFile: "writeFile", chmod: "fchmod", close: "close", datasync: "fsync", readFile: "readFile", stat: "fstat", sync: "fsync", truncate: "ftruncate", utimes: "futimes", writeFile: "writeFile" };

/** @param {number} fd */
const fileHandle = (fd) => ({
  fd,
  ...Object.fromEntries(Object.entries(METHODS).map(([method, name]) => [method, async (/** @type {unknown[]} */ ...values) => calls[name](fd, ...values)])),
  /** @param {any} buffer @param {unknown[]} rest */
  async read(buffer = {}, ...rest) {
    if (!ArrayBuffer.isView(buffer)) [buffer, rest] = [buffer.buffer ?? Buffer.alloc(16384), [buffer]];
    return { bytesRead: calls.read(fd, buffer, ...rest), buffer };
  },
  write: async (/** @type {unknown} */ buffer, /** @type {unknown[]} */ ...rest) => ({ bytesWritten: calls.write(fd, buffer, ...rest), buffer }),
  createReadStream: (/** @type {object} */ options) => require("../fs.js").createReadStream(null, { ...options, fd }),
  createWriteStream: (/** @type {object} */ options) => require("../fs.js").createWriteStream(null, { ...options, fd }),
  [Symbol.asyncDispose]: async () => calls.close(fd),
});

const byPath = Object.entries(calls).filter(([name]) => !name.startsWith("f") && !["close", "read", "write"].includes(name));

module.exports = {
  ...Object.fromEntries(byPath.map(([name, call]) => [name, async (/** @type {unknown[]} */ ...values) => call(...values)])),
  open: async (/** @type {unknown[]} */ ...values) => fileHandle(calls.open(...values)),
};
