// Node's streams, from npm, which leaves out the bridges to web streams.
"use strict";

// The package's own export is Readable, where Node's is Stream.
const stream = require("readable-stream").Stream;

const { Readable, Writable } = stream;

Readable.fromWeb = (/** @type {ReadableStream} */ web, /** @type {object} */ options) => {
  const reader = web.getReader();
  const readable = new Readable({
    ...options,
    read: () => reader.read().then(({ done, value }) => readable.push(done ? null : value), (error) => readable.destroy(error)),
    destroy: (/** @type {unknown} */ error, /** @type {Function} */ done) => reader.cancel(error).catch(() => {}).then(() => done(error)),
  });
  return readable;
};

Readable.toWeb = (/** @type {AsyncIterable<unknown>} */ readable) => ReadableStream.from(readable);

Writable.fromWeb = (/** @type {WritableStream} */ web, /** @type {object} */ options) => {
  const writer = web.getWriter();
  return new Writable({
    ...options,
    write: (/** @type {unknown} */ chunk, /** @type {string} */ _, /** @type {any} */ done) => void writer.write(chunk).then(() => done(), done),
    final: (/** @type {any} */ done) => void writer.close().then(() => done(), done),
    destroy: (/** @type {unknown} */ error, /** @type {Function} */ done) => writer.abort(error).catch(() => {}).then(() => done(error)),
  });
};

Writable.toWeb = (/** @type {any} */ writable) =>
  new WritableStream({
    start: (controller) => void writable.on("error", (/** @type {unknown} */ error) => controller.error(error)),
    write: (chunk) => (writable.write(chunk) ? undefined : require("./events.js").once(writable, "drain")),
    close: () => stream.promises.finished(writable.end(), { readable: false }),
    abort: (reason) => void writable.destroy(reason),
  });

module.exports = stream;
