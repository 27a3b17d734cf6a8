// Files as streams.
"use strict";

const { Readable, Writable } = /** @type {any} */ (require("../node/stream.js"));
const calls = require("./calls.js");
const optionsOf = require("./options.js");

const READ_BYTES = 64 * 1024;

/**
 * The options and methods that both kinds of stream have.
 * @param {any} stream
 * @param {unknown} path
 * @param {any} options
 * @param {string} flags
 */
function attach(stream, path, options, flags) {
  Object.assign(stream, { path, fd: options.fd?.fd ?? options.fd ?? null, start: options.start, pending: true });
  stream.close = (/** @type {Function} */ callback) => (stream.end ?? stream.destroy).call(callback ? stream.once("close", callback) : stream);
  return {
    ...options,
    construct: calling(() => {
      stream.fd ??= calls.open(path, options.flags ?? flags);
      stream.pending = false;
      stream.emit("open", stream.fd);
      stream.emit("ready");
    }),
    /** @param {unknown} error @param {Function} done */
    destroy(error, done) {
      if (stream.fd !== null && options.autoClose !== false) calls.close(stream.fd);
      stream.fd = null;
      done(error);
    },
  };
}

/**
 * A stream's hook, which takes its callback last.
 * @param {(...values: any[]) => void} work
 */
const calling = (work) => (/** @type {any[]} */ ...values) => {
  const done = values.pop();
  try {
    work(...values);
  } catch (error) {
    return done(error);
  }
  done();
};

// Not classes, since graceful-fs and others call these on their own instances.
/** @this {any} @param {unknown} path @param {unknown} [given] */
function ReadStream(path, given) {
  const options = optionsOf(given);
  const { start, end = Infinity } = options;
  const read = (/** @type {number} */ size) => {
    const position = (start ?? 0) + this.bytesRead;
    const buffer = Buffer.allocUnsafe(Math.max(Math.min(size, end + 1 - position), 0));
    const length = calls.read(this.fd, buffer, 0, buffer.length, start === undefined ? null : position);
    this.bytesRead += length;
    process.nextTick(() => this.push(length > 0 ? buffer.subarray(0, length) : null));
  };
  this.bytesRead = 0;
  Readable.call(this, { highWaterMark: READ_BYTES, ...attach(this, path, options, "r"), read });
}
Object.setPrototypeOf(ReadStream.prototype, Readable.prototype);

/** @this {any} @param {unknown} path @param {unknown} [given] */
function WriteStream(path, given) {
  const options = optionsOf(given);
  const write = calling((chunk) => {
    this.bytesWritten += calls.write(this.fd, chunk, 0, chunk.length, options.start === undefined ? null : options.start + this.bytesWritten);
  });
  this.bytesWritten = 0;
  Writable.call(this, { defaultEncoding: options.encoding, ...attach(this, path, options, "w"), write });
}
Object.setPrototypeOf(WriteStream.prototype, Writable.prototype);

module.exports = { ReadStream, WriteStream };
