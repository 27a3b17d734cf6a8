// zlib's stream classes. They have Node's private members too, since minizlib and pngjs drive a stream through those.
"use strict";

const { convert, ranged, start } = require("./options.js");
const { view } = require("../internal/bytes.js");
const { coded } = require("../internal/errors.js");

const { Transform, finished } = /** @type {any} */ (require("../node/stream.js"));
const { setImmediate } = require("../node/timers.js");

const [SYNC_FLUSH, FULL_FLUSH, LAST_FLUSH, BROTLI_FLUSH] = [2, 3, 5, 1];
/** The empty chunks that stand for a flush, each with its kind. @type {WeakMap<object, number>} */
const flushes = new WeakMap();
/** What goes on with a chunk once the reader wants more. */
const RESUME = Symbol("resume");

/** What Node's native side is to a stream. */
class Handle {
  #stream;

  /** @param {any} stream @param {ReturnType<typeof start>["engine"]} engine */
  constructor(stream, engine) {
    this.#stream = stream;
    this.engine = engine;
  }

  /** @type {(flush: number, input: Uint8Array | null, from: number, inLength: number, output: Uint8Array, to: number, outLength: number) => void} */
  writeSync(flush, input, from, inLength, output, to, outLength) {
    try {
      const [read, written] = this.engine.step(flush, input ? view(input).subarray(from, from + inLength) : new Uint8Array(), output.subarray(to, to + outLength));
      this.#stream._writeState.set([outLength - written, inLength - read]);
    } catch (error) {
      this.#stream._hadError = true;
      this.#stream.destroy(error);
    }
  }

  reset() {
    this.engine.reset();
  }

  close() {
    this.engine.reset();
  }
}

/** @param {any} stream @returns {ReturnType<typeof start>["engine"]} */
function engineOf(stream) {
  if (stream._handle) return stream._handle.engine;
  throw coded(Error, "ERR_INTERNAL_ASSERTION", "zlib binding closed");
}

/** @param {any} stream */
function closeHandle(stream) {
  stream._handle?.close();
  stream._handle = null;
}

/**
 * Passes on a chunk's output, and waits whenever the reader has enough.
 * @param {any} stream
 * @param {Uint8Array} input
 * @param {number} flush
 * @param {(error?: unknown) => void} done
 */
function pump(stream, input, flush, done) {
  while (stream._handle && !stream.destroyed) {
    const start = stream._outOffset;
    const output = stream._outBuffer.subarray(start);
    let read, written;
    try {
      [read, written] = stream._handle.engine.step(flush, input, output);
    } catch (error) {
      stream._hadError = true;
      return void stream.destroy(error);
    }
    input = input.subarray(read);
    stream.bytesWritten += read;
    stream._outOffset += written;
    const isFull = written === output.length;
    if (isFull) [stream._outBuffer, stream._outOffset] = [Buffer.allocUnsafe(stream._chunkSize), 0];
    const wantsMore = written === 0 || stream.push(output.subarray(0, written));
    if (!isFull) {
      // Input is left over only after the end of the compressed data.
      if (input.length > 0 && !stream.destroyed) stream.push(null);
      break;
    }
    if (!wantsMore && !stream.destroyed) return void (stream[RESUME] = () => pump(stream, input, flush, done));
  }
  done();
}

/** Ending a stream flushes all of it, so a later flush has only to wait. @param {any} stream @param {() => void} callback */
const afterLastOutput = (stream, callback) => (stream.writableFinished ? process.nextTick(callback) : stream.once("end", callback));

// Not classes, since packages call them on their own instances.
/** @this {any} @param {import("./options.js").Kind} kind @param {any} options */
function ZlibBase(kind, options) {
  const { engine, chunkSize, flush, finishFlush, maxOutputLength } = start(kind, options);
  Transform.call(this, { autoDestroy: true, ...options, flush: undefined, encoding: undefined, objectMode: false, writableObjectMode: false });
  Object.assign(this, {
    bytesWritten: 0,
    _handle: new Handle(this, engine),
    _writeState: new Uint32Array(2),
    _outBuffer: Buffer.allocUnsafe(chunkSize),
    _outOffset: 0,
    _chunkSize: chunkSize,
    _defaultFlushFlag: flush,
    _finishFlushFlag: finishFlush,
    _defaultFullFlushFlag: kind[1] === "brotli" ? BROTLI_FLUSH : FULL_FLUSH,
    _maxOutputLength: maxOutputLength,
    _level: engine.settings.level,
    _strategy: engine.settings.strategy,
  });
}

/** @type {Record<string, (this: any, ...values: any[]) => unknown>} */
const methods = {
  reset() {
    engineOf(this).reset();
  },

  flush(first, second) {
    const hasKind = typeof first !== "function";
    const whenFlushed = hasKind ? second : first;
    if (this.writableEnded) return void (whenFlushed && afterLastOutput(this, whenFlushed));
    const marker = Buffer.alloc(0);
    flushes.set(marker, ranged("kind", hasKind ? (first ?? undefined) : undefined, 0, LAST_FLUSH) ?? this._defaultFullFlushFlag);
    this.write(marker, whenFlushed);
  },

  close(callback) {
    if (callback) finished(this, callback);
    this.destroy();
  },

  _transform(chunk, _, done) {
    const isLast = this.writableEnded && this.writableLength === chunk.byteLength;
    const flush = isLast ? this._finishFlushFlag : (flushes.get(chunk) ?? this._defaultFlushFlag);
    // Node works on another thread, so a chunk's output comes in a later turn of the event loop.
    setImmediate(() => pump(this, chunk, flush, done));
  },

  _read(size) {
    const resume = this[RESUME];
    this[RESUME] = undefined;
    if (resume) setImmediate(resume);
    else Transform.prototype._read.call(this, size);
  },

  // With its own `_final`, a stream finishes without waiting for its last output to be read.
  _final(done) {
    done();
  },

  _flush(done) {
    setImmediate(() => pump(this, new Uint8Array(), this._finishFlushFlag, done));
  },

  _destroy(error, done) {
    closeHandle(this);
    done(error);
  },

  _processChunk(chunk, flush, callback) {
    const engine = engineOf(this);
    if (typeof callback === "function") return void setImmediate(() => pump(this, view(chunk), flush, callback));
    const before = engine.bytesRead;
    try {
      return convert(engine, view(chunk), flush, this._maxOutputLength);
    } finally {
      this.bytesWritten = engine.bytesRead - before;
      closeHandle(this);
    }
  },
};
Object.setPrototypeOf(Object.assign(ZlibBase.prototype, methods), Transform.prototype);
Object.setPrototypeOf(ZlibBase, Transform);
Object.defineProperties(ZlibBase.prototype, {
  _closed: {
    configurable: true,
    get() {
      return !this._handle;
    },
  },
  bytesRead: {
    configurable: true,
    get: require("../util/wrappers.js").deprecate(
      /** @this {any} */
      function () {
        return this.bytesWritten;
      },
      "zlib.bytesRead is deprecated and will change its meaning in the future. Use zlib.bytesWritten instead.",
      "DEP0108",
    ),
    set(count) {
      this.bytesWritten = count;
    },
  },
});

/** @this {any} @param {number} level @param {number} strategy @param {Function} [callback] */
function params(level, strategy, callback) {
  level = ranged("level", level, -1, 9) ?? this._level;
  strategy = ranged("strategy", strategy, 0, 4) ?? this._strategy;
  if (level === this._level && strategy === this._strategy) return void (callback && process.nextTick(callback));
  this.flush(SYNC_FLUSH, () => {
    if (this.destroyed) return;
    engineOf(this).tune(level, strategy);
    [this._level, this._strategy] = [level, strategy];
    callback?.();
  });
}

/** @param {import("./options.js").Kind} kind @returns {any} */
module.exports = function streamClass(kind) {
  /** @this {any} @param {unknown} options @returns {any} */
  function Stream(options) {
    if (!(this instanceof Stream)) return Reflect.construct(Stream, [options]);
    ZlibBase.call(this, kind, options);
  }
  Object.setPrototypeOf(Stream.prototype, ZlibBase.prototype);
  if (kind[1] !== "brotli") Stream.prototype.params = params;
  return Object.setPrototypeOf(Object.defineProperty(Stream, "name", { value: kind[0] }), ZlibBase);
};
