// The readline module, over streams. A function has no terminal, so lines cannot be edited.
"use strict";

const { coded, wrongType, wrongValue } = require("../internal/errors.js");
const cursor = require("../readline/cursor.js");
const { Interface: Base, ask } = require("../readline/interface.js");

class Interface extends Base {
  /** @param {string} query @param {any} options @param {any} [callback] */
  question(query, options, callback) {
    const answer = typeof options === "function" ? options : callback;
    if (typeof answer === "function") ask(this, query, answer, options?.signal);
  }
}

Object.defineProperty(Interface.prototype.question, Symbol.for("nodejs.util.promisify.custom"), {
  /** @this {Interface} @param {string} query @param {any} options */
  value(query, options) {
    return new Promise((resolve, reject) => ask(this, query, resolve, options?.signal, reject));
  },
});

/**
 * @param {any} stream
 * @param {string | undefined} sequence
 * @param {any} callback
 */
function send(stream, sequence, callback) {
  if (callback !== undefined && typeof callback !== "function") throw wrongType("callback", "of type function", callback);
  if (stream && sequence) return stream.write(sequence, callback);
  if (callback) process.nextTick(callback, null);
  return true;
}

/** @param {unknown} stream @param {any} x @param {any} [y] @param {unknown} [callback] */
function cursorTo(stream, x, y, callback) {
  if (typeof y === "function") return cursorTo(stream, x, undefined, y);
  if (Number.isNaN(x) || Number.isNaN(y)) throw wrongValue(Number.isNaN(x) ? "x" : "y", NaN);
  if (stream && typeof x !== "number" && typeof y === "number") throw coded(TypeError, "ERR_INVALID_CURSOR_POS", "Cannot set cursor row without setting its column");
  return send(stream, typeof x === "number" ? cursor.cursorTo(x, y) : undefined, callback);
}

module.exports = {
  Interface,
  /** @type {(stream: unknown, direction: number, callback?: unknown) => boolean} */
  clearLine: (stream, direction, callback) => send(stream, cursor.clearLine(direction), callback),
  /** @type {(stream: unknown, callback?: unknown) => boolean} */
  clearScreenDown: (stream, callback) => send(stream, cursor.clearScreenDown(), callback),
  createInterface: (/** @type {ConstructorParameters<typeof Interface>} */ ...values) => new Interface(...values),
  cursorTo,
  /** @type {(stream: unknown, dx: number, dy: number, callback?: unknown) => boolean} */
  moveCursor: (stream, dx, dy, callback) => send(stream, cursor.moveCursor(dx, dy), callback),
  promises: require("./readline/promises.js"),
};
