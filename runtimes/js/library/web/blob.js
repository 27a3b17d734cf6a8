// Blob and File, held in memory.
"use strict";

const { concat, isBinary, toBytes, toText } = require("../internal/bytes.js");
const { defineInterface, isObject, missing, toDictionary, toEnum, toUsvString } = require("./webidl.js");

/** The bytes of one of these blobs, and nothing for anything else. @type {(value: any) => Uint8Array<ArrayBuffer> | undefined} */
let bytesOf = () => undefined;

/** @param {unknown} type */
function checkedType(type = "") {
  const text = `${type}`;
  return /[^ -~]/.test(text) ? "" : text.toLowerCase();
}

/** Rounds as Web IDL's Clamp does, with ties going to the even integer. @param {any} position */
function rounded(position) {
  const nearest = Math.round(+position);
  return nearest - +position === 0.5 && nearest % 2 !== 0 ? nearest - 1 : nearest;
}

class Blob {
  #bytes;
  #type;

  static {
    bytesOf = (value) => (isObject(value) && #bytes in value ? value.#bytes : undefined);
  }

  /** @param {any} [parts] @param {any} [options] */
  constructor(parts = [], options = undefined) {
    if (!isObject(parts) || !parts[Symbol.iterator]) throw require("../internal/errors.js").wrongType("sources", "a sequence", parts);
    const pieces = [];
    for (const part of parts) pieces.push(bytesOf(part) ?? (isBinary(part) ? part : `${part}`));
    const init = toDictionary(options);
    const { endings = "transparent" } = init;
    const isNative = toEnum(endings, ["transparent", "native"], "Blob constructor") === "native";
    this.#type = checkedType(init.type);
    this.#bytes = concat(pieces.map((piece) => toBytes(isNative && typeof piece === "string" ? piece.replace(/\r\n?/g, "\n") : piece)));
  }

  get size() {
    return this.#bytes.length;
  }

  get type() {
    return this.#type;
  }

  /** @param {unknown} [type] */
  slice(start = 0, end = Infinity, type = undefined) {
    return new Blob([this.#bytes.subarray(rounded(start), rounded(end))], { type });
  }

  /** @returns {any} */
  stream() {
    return require("./body.js").streamOf(this.#bytes);
  }

  async text() {
    return toText(this.#bytes);
  }

  async arrayBuffer() {
    return this.#bytes.slice().buffer;
  }

  async bytes() {
    return this.#bytes.slice();
  }
}

class File extends Blob {
  #name;
  #lastModified;

  /** @param {Iterable<any>} parts @param {unknown} name @param {any} [options] */
  constructor(parts, name, options = undefined) {
    if (arguments.length < 2 || parts === undefined) throw missing("fileBits", "fileName");
    super(parts, options);
    this.#name = toUsvString(name);
    const { lastModified = Date.now() } = toDictionary(options);
    this.#lastModified = +lastModified || 0;
  }

  get name() {
    return this.#name;
  }

  get lastModified() {
    return this.#lastModified;
  }
}

defineInterface(Blob, { shown: ["size", "type"] });
defineInterface(File, { shown: ["size", "type", "name", "lastModified"] });

module.exports = { Blob, File, bytesOf };
