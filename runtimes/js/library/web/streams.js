// Web streams, from npm, with what Node adds to them.
"use strict";

const { TRANSFER, defineInspection } = require("./webidl.js");

/** @type {any} */
const streams = require("web-streams-polyfill");

// Under their own names, these would make the bundler rename the package's classes.
const { ReadableStream: Readable, TransformStream: Transform, WritableStream: Writable } = streams;

for (const Stream of [Readable, Writable]) require("./stream-state.js")(Stream);

// The package takes only objects, while Node takes a string too.
const fromObject = Readable.from;
Readable.from = function from(/** @type {unknown} */ source) {
  return fromObject(typeof source === "string" ? Object(source) : source);
};

defineInspection(Readable, (stream) => ({ locked: stream.locked, state: stream._state, supportsBYOB: stream._readableStreamController instanceof streams.ReadableByteStreamController }));
defineInspection(Writable, (stream) => ({ locked: stream.locked, state: stream._state }));
defineInspection(Transform, (stream) => ({ readable: stream.readable, writable: stream.writable, backpressure: stream._backpressure }));

const cloning = () => new Transform({ transform: (/** @type {unknown} */ chunk, /** @type {any} */ controller) => controller.enqueue(require("./structured-clone.js").structuredClone(chunk)) });

/** @param {any} stream */
const moveReadable = (stream) => stream.pipeThrough(cloning());

/** @param {any} stream */
function moveWritable(stream) {
  const { readable, writable } = cloning();
  readable.pipeTo(stream).catch(() => {});
  return writable;
}

/** @param {any} stream */
function moveTransform({ readable, writable }) {
  return Object.create(Transform.prototype, { readable: { value: moveReadable(readable) }, writable: { value: moveWritable(writable) } });
}

for (const [Stream, move] of [[Readable, moveReadable], [Writable, moveWritable], [Transform, moveTransform]]) {
  Object.defineProperty(Stream.prototype, TRANSFER, {
    value() {
      return (this.locked ?? (this.readable.locked || this.writable.locked)) ? undefined : move(this);
    },
  });
}

module.exports = streams;
