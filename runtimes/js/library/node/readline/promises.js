// The readline module's API of promises.
"use strict";

const { integer, wrongType } = require("../../internal/errors.js");
const cursor = require("../../readline/cursor.js");
const { Interface: Base, ask } = require("../../readline/interface.js");

class Interface extends Base {
  /** @param {string} query @param {any} [options] */
  question(query, options) {
    return new Promise((resolve, reject) => ask(this, query, resolve, options?.signal, reject));
  }
}

/** @type {(name: string, value: unknown) => number} */
const signed = (name, value) => integer(name, value, Number.MIN_SAFE_INTEGER, Number.MAX_SAFE_INTEGER);

/** Collects the cursor's moves, to be written together. */
class Readline {
  #stream;
  #commitsAtOnce;
  #pending = "";

  /** @param {any} stream @param {any} [options] */
  constructor(stream, options) {
    if (typeof stream?.write !== "function" || stream.writable === false) throw wrongType("stream", "an instance of Writable", stream);
    this.#stream = stream;
    this.#commitsAtOnce = options?.autoCommit ?? false;
    if (typeof this.#commitsAtOnce !== "boolean") throw wrongType("options.autoCommit", "of type boolean", this.#commitsAtOnce);
  }

  /** @param {string} sequence */
  #add(sequence) {
    if (this.#commitsAtOnce) process.nextTick(() => this.#stream.write(sequence));
    else this.#pending += sequence;
    return this;
  }

  /** @param {number} x @param {number} [y] */
  cursorTo(x, y) {
    return this.#add(cursor.cursorTo(signed("x", x), y === undefined || y === null ? undefined : signed("y", y)));
  }

  /** @param {number} dx @param {number} dy */
  moveCursor(dx, dy) {
    return dx || dy ? this.#add(cursor.moveCursor(signed("dx", dx), signed("dy", dy))) : this;
  }

  /** @param {number} direction */
  clearLine(direction) {
    return this.#add(cursor.clearLine(integer("dir", direction, -1, 1)));
  }

  clearScreenDown() {
    return this.#add(cursor.clearScreenDown());
  }

  commit() {
    const sequences = this.#pending;
    this.#pending = "";
    return new Promise((resolve) => this.#stream.write(sequences, resolve));
  }

  rollback() {
    this.#pending = "";
    return this;
  }
}

module.exports = { Interface, Readline, createInterface: (/** @type {ConstructorParameters<typeof Interface>} */ ...values) => new Interface(...values) };
