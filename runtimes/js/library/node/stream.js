// Node's streams, from npm, which leaves out the bridges to web streams and what Node 22 added.
"use strict";

// The package's own export is Readable, where Node's is Stream.
const stream = require("readable-stream").Stream;

const { Duplex, Readable, Writable, finished } = stream;

// Node 22 raised this from 16 KiB.
stream.setDefaultHighWaterMark(false, 64 * 1024);

// Node 22 takes any view of bytes as a chunk, and the package asks this function what counts.
stream._isUint8Array = ArrayBuffer.isView;

/** @typedef {(error?: unknown) => void} Done */

/**
 * A Node stream over a readable web stream, a writable one, or both.
 * @param {any} Kind
 * @param {{ readable?: ReadableStream, writable?: WritableStream }} pair
 * @param {object} [options]
 */
function fromWeb(Kind, { readable, writable }, options) {
  const [reader, writer] = [readable?.getReader(), writable?.getWriter()];
  const fail = (/** @type {unknown} */ error) => void bridge.destroy(error);
  const bridge = new Kind({
    allowHalfOpen: false,
    ...options,
    read: () => void reader?.read().then(({ done, value }) => bridge.push(done ? null : value), fail),
    write: (/** @type {unknown} */ chunk, /** @type {string} */ _, /** @type {Done} */ done) => void writer?.write(chunk).then(() => done(), done),
    final: (/** @type {Done} */ done) => void writer?.close().then(() => done(), done),
    destroy: (/** @type {unknown} */ error, /** @type {Done} */ done) => void Promise.allSettled([reader?.cancel(error), error ? writer?.abort(error) : writer?.close()]).then(() => done(error)),
  });
  for (const side of [reader, writer]) side?.closed.catch(fail);
  return bridge;
}

Readable.fromWeb = (/** @type {ReadableStream} */ readable, /** @type {object} */ options) => fromWeb(Readable, { readable }, options);
Writable.fromWeb = (/** @type {WritableStream} */ writable, /** @type {object} */ options) => fromWeb(Writable, { writable }, options);
Duplex.fromWeb = (/** @type {object} */ pair, /** @type {object} */ options) => fromWeb(Duplex, pair, options);

/** A stream that closes early counts as aborted. @param {any} error */
const reasonOf = (error) => (error.code === "ERR_STREAM_PREMATURE_CLOSE" ? require("../internal/errors.js").aborted(AbortSignal.abort(error)) : error);

/** @param {any} readable @param {{ strategy?: object }} [options] */
Readable.toWeb = (readable, options) => {
  let isCancelled = false;
  return new ReadableStream(
    {
      start(controller) {
        readable.pause().on("data", (/** @type {unknown} */ chunk) => {
          if (isCancelled) return;
          controller.enqueue(Buffer.isBuffer(chunk) && !readable.readableObjectMode ? new Uint8Array(chunk) : chunk);
          if (Number(controller.desiredSize) <= 0) readable.pause();
        });
        finished(readable, { writable: false }, (/** @type {unknown} */ error) => isCancelled || (error ? controller.error(reasonOf(error)) : controller.close()));
      },
      pull: () => void readable.resume(),
      cancel(reason) {
        isCancelled = true;
        stream.destroy(readable, reason);
      },
    },
    options?.strategy,
  );
};

Writable.toWeb = (/** @type {any} */ writable) => {
  const ended = stream.promises.finished(writable, { readable: false }).catch((/** @type {unknown} */ error) => Promise.reject(reasonOf(error)));
  let release = () => {};
  writable.on("drain", () => release());
  return new WritableStream({
    start: (controller) => void ended.catch((/** @type {unknown} */ error) => controller.error(error)).then(() => release()),
    write: (chunk) => (writable.write(chunk) ? undefined : writable.destroyed ? ended : new Promise((resolve) => (release = () => resolve(undefined)))),
    close: () => (writable.end(), ended),
    abort: (reason) => void stream.destroy(writable, reason),
  });
};

Duplex.toWeb = (/** @type {unknown} */ duplex) => ({ readable: Readable.toWeb(duplex), writable: Writable.toWeb(duplex) });

/** What is written to each side is read from the other. @param {object} [options] */
stream.duplexPair = (options) => {
  /** For each side, the callback of a write that waits for it to be read. @type {(Done | undefined)[]} */
  const waiting = [];
  /** @type {any[]} */
  const sides = [0, 1].map((own) => new Duplex({
    ...options,
    read() {
      const done = waiting[own];
      waiting[own] = undefined;
      done?.();
    },
    write(/** @type {any} */ chunk, /** @type {string} */ _, /** @type {Done} */ done) {
      if (chunk.length === 0) return process.nextTick(done);
      waiting[1 - own] = done;
      sides[1 - own].push(chunk);
    },
    final: (/** @type {Done} */ done) => void sides[1 - own].once("end", done).push(null),
  }));
  return sides;
};

module.exports = stream;
