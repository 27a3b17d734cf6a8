// Files as streams.
"use strict";

const { Readable, Writable } = /** @type {any} */ (require("../node/stream.js"));
const { integer, unsupported } = require("../internal/errors.js");
const calls = require("./calls.js");
const optionsOf = require("./options.js");

const READ_BYTES = 64 * 1024;

/** A stream reports an aborted signal as an event. @param {any} given @returns {Record<string, any>} */
function streamOptions(given) {
  const options = given?.signal ? given : optionsOf(given);
  if (options.start !== undefined) integer("start", options.start, 0, Infinity);
  return options;
}

/**
 * The options and methods that both kinds of stream have.
 * @param {any} stream
 * @param {unknown} path
 * @param {any} options
 * @param {string} flags
 */
function attach(stream, path, options, flags) {
  Object.assign(stream, { path, fd: options.fd?.fd ?? options.fd ?? null, start: options.start, flags: options.flags ?? flags, pending: (options.fd ?? null) === null });
  stream.close = (/** @type {Function} */ callback) => (stream.end ?? stream.destroy).call(callback ? stream.once("close", callback) : stream);
  // graceful-fs and its like only wrap these functions, but another file system must not be passed over in silence.
  if (options.fs && options.fs.statSync !== calls.stat && !options.fs.gracefulify) throw unsupported("A file stream's fs option");
  return {
    ...options,
    autoDestroy: options.autoClose !== false,
    construct: calling(() => {
      if (stream.fd !== null) return;
      stream.fd = calls.open(path, stream.flags);
      stream.pending = false;
      stream.emit("open", stream.fd);
      stream.emit("ready");
    }),
    /** @param {unknown} error @param {Function} done */
    destroy(error, done) {
      const { fd } = stream;
      stream.fd = null;
      if (options.fd?.close) return void options.fd.close().then(() => done(error), done);
      calling(() => fd === null || calls.close(fd))((/** @type {unknown} */ failure) => done(error ?? failure));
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
  const options = streamOptions(given);
  const { start, end = Infinity } = options;
  if (end !== Infinity) integer("end", end, start ?? 0, Infinity);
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
Object.setPrototypeOf(Object.setPrototypeOf(ReadStream, Readable).prototype, Readable.prototype);

/** @this {any} @param {unknown} path @param {unknown} [given] */
function WriteStream(path, given) {
  const options = streamOptions(given);
  const write = calling((chunk) => {
    this.bytesWritten += calls.write(this.fd, chunk, 0, chunk.length, options.start === undefined ? null : options.start + this.bytesWritten);
  });
  this.bytesWritten = 0;
  Writable.call(this, { defaultEncoding: options.encoding, ...attach(this, path, options, "w"), write });
}
Object.setPrototypeOf(Object.setPrototypeOf(WriteStream, Writable).prototype, Writable.prototype);
WriteStream.prototype.destroySoon = Writable.prototype.end;

module.exports = { ReadStream, WriteStream };
