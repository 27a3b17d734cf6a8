// Blob and File, held in memory.
"use strict";

const { concat, isBinary, toBytes, toText } = require("../internal/bytes.js");

/** The bytes of one of these blobs, and nothing for anything else. @type {(value: any) => Uint8Array<ArrayBuffer> | undefined} */
let bytesOf = () => undefined;

class Blob {
  #bytes;
  #type;

  static {
    bytesOf = (value) => (Object(value) === value && #bytes in value ? value.#bytes : undefined);
  }

  /** @param {Iterable<any>} [parts] @param {{ type?: string, endings?: string }} [options] */
  constructor(parts = [], options = undefined) {
    if (typeof parts !== "object") throw new TypeError("Blob: the parts must be a sequence");
    /** @param {unknown} part */
    const textOf = (part) => (options?.endings === "native" ? String(part).replaceAll("\r\n", "\n") : String(part));
    this.#bytes = concat(Array.from(parts, (part) => bytesOf(part) ?? toBytes(isBinary(part) ? part : textOf(part))));
    const type = String(options?.type ?? "");
    this.#type = /[^ -~]/.test(type) ? "" : type.toLowerCase();
  }

  get size() {
    return this.#bytes.length;
  }

  get type() {
    return this.#type;
  }

  /** @param {number} [start] @param {number} [end] @param {string} [type] */
  slice(start, end, type) {
    return new Blob([this.#bytes.subarray(start, end)], { type });
  }

  async bytes() {
    return this.#bytes.slice();
  }

  async arrayBuffer() {
    return this.#bytes.slice().buffer;
  }

  async text() {
    return toText(this.#bytes);
  }

  /** @returns {any} */
  stream() {
    return require("./body.js").streamOf(this.#bytes);
  }

  get [Symbol.toStringTag]() {
    return "Blob";
  }
}

class File extends Blob {
  #name;
  #lastModified;

  /** @param {Iterable<any>} parts @param {unknown} name @param {{ type?: string, lastModified?: number }} [options] */
  constructor(parts, name, options = undefined) {
    super(parts, options);
    this.#name = String(name);
    this.#lastModified = Number(options?.lastModified ?? Date.now());
  }

  get name() {
    return this.#name;
  }

  get lastModified() {
    return this.#lastModified;
  }

  get [Symbol.toStringTag]() {
    return "File";
  }
}

module.exports = { Blob, File, bytesOf };
