// Node's fs, as promises.
"use strict";

const calls = require("../../fs/calls.js");
const optionsOf = require("../../fs/options.js");

/** A FileHandle's methods, and the call that each makes with its descriptor. */
const METHODS = { chmod: "fchmod", chown: "fchown", datasync: "fsync", readFile: "readFile", stat: "fstat", sync: "fsync", truncate: "ftruncate", utimes: "futimes" };

/** Unlike the other forms, these also take a stream or an iterable. @type {(name: string, usualFlag: string) => (file: any, data: any, options?: unknown) => Promise<void>} */
const writer = (name, usualFlag) => async (file, data, options) => {
  if (typeof data === "string" || ArrayBuffer.isView(data) || !(data?.[Symbol.iterator] ?? data?.[Symbol.asyncIterator])) return calls[name](file, data, options);
  const fd = file.fd ?? calls.open(file, optionsOf(options).flag ?? usualFlag);
  try {
    for await (const chunk of data) calls[name](fd, chunk, options);
  } finally {
    if (file.fd === undefined) calls.close(fd);
  }
};
const [appendFile, writeFile] = [writer("appendFile", "a"), writer("writeFile", "w")];

/** @param {number} fd */
function fileHandle(fd) {
  /** @type {any} */
  const handle = {
    fd,
    ...Object.fromEntries(Object.entries(METHODS).map(([method, name]) => [method, async (/** @type {unknown[]} */ ...values) => calls[name](handle.fd, ...values)])),
    /** @type {(data: unknown, options?: unknown) => Promise<void>} */
    appendFile: (data, options) => appendFile(handle, data, options),
    /** @type {(data: unknown, options?: unknown) => Promise<void>} */
    writeFile: (data, options) => writeFile(handle, data, options),
    /** @param {any} buffer @param {unknown[]} rest @returns {Promise<object>} */
    async read(buffer, ...rest) {
      if (!ArrayBuffer.isView(buffer)) [buffer, rest] = [buffer?.buffer ?? Buffer.alloc(16384), [buffer]];
      return { bytesRead: calls.read(handle.fd, buffer, ...rest), buffer };
    },
    /** @type {(buffer: unknown, ...rest: unknown[]) => Promise<object>} */
    write: async (buffer, ...rest) => ({ bytesWritten: calls.write(handle.fd, buffer, ...rest), buffer }),
    /** @type {(buffers: unknown, position?: number) => Promise<object>} */
    readv: async (buffers, position) => ({ bytesRead: calls.readv(handle.fd, buffers, position), buffers }),
    /** @type {(buffers: unknown, position?: number) => Promise<object>} */
    writev: async (buffers, position) => ({ bytesWritten: calls.writev(handle.fd, buffers, position), buffers }),
    /** @type {(options?: object) => unknown} */
    createReadStream: (options) => require("../fs.js").createReadStream(null, { ...options, fd: handle }),
    /** @type {(options?: object) => unknown} */
    createWriteStream: (options) => require("../fs.js").createWriteStream(null, { ...options, fd: handle }),
    /** @type {(options?: object) => unknown} */
    readLines: (options) => require("../readline.js").createInterface({ input: handle.createReadStream(options), crlfDelay: Infinity }),
    /** @type {() => ReadableStream} */
    readableWebStream: () => require("../stream.js").Readable.toWeb(handle.createReadStream({ autoClose: false })),
    /** The number is forgotten, because the next file that is opened will get it. */
    async close() {
      if (handle.fd >= 0) calls.close(handle.fd);
      handle.fd = -1;
    },
    /** @type {() => Promise<void>} */
    [Symbol.asyncDispose]: () => handle.close(),
  };
  return handle;
}

const byPath = Object.entries(calls).filter(([name]) => !/^(?:f|close$|(?:read|write)v?$)/.test(name));

module.exports = {
  ...Object.fromEntries(byPath.map(([name, call]) => [name, async (/** @type {unknown[]} */ ...values) => call(...values)])),
  appendFile,
  /** @param {unknown[]} values */
  async cp(...values) {
    const steps = calls.cp.steps(...values);
    for (let step = steps.next(); !step.done; ) step = steps.next(await step.value);
  },
  /** @param {string | string[]} patterns @param {object} [options] */
  async *glob(patterns, options) {
    yield* require("../../fs/glob.js").glob(patterns, options);
  },
  open: async (/** @type {unknown[]} */ ...values) => fileHandle(calls.open(...values)),
  writeFile,
};
