// FormData.
"use strict";

const { File, bytesOf } = require("./blob.js");
const { defineInspection, defineInterface, missing, toUsvString } = require("./webidl.js");

/** @typedef {[string, any]} Entry */

/**
 * Packages have blobs of their own, such as those that read a file. A form keeps one as it is, under a file's name.
 * @param {any} blob
 * @param {string} name
 */
const foreignFile = (blob, name) => ({
  name,
  type: blob.type,
  size: blob.size,
  lastModified: blob.lastModified ?? Date.now(),
  ...Object.fromEntries(["arrayBuffer", "slice", "stream", "text"].map((method) => [method, blob[method]?.bind(blob)])),
  [Symbol.toStringTag]: "File",
});

/**
 * @param {string} name
 * @param {any} value
 * @param {unknown} filename
 * @returns {Entry}
 */
function entry(name, value, filename) {
  const isForeign = !bytesOf(value) && typeof value?.stream === "function" && ["Blob", "File"].includes(value[Symbol.toStringTag]);
  if (isForeign) return [name, foreignFile(value, toUsvString(filename ?? value.name ?? "blob"))];
  if (bytesOf(value)) return [name, value instanceof File && filename === undefined ? value : new File([value], filename === undefined ? "blob" : filename, value)];
  if (filename !== undefined) throw new TypeError("FormData: parameter 2 is not of type 'Blob'");
  return [name, toUsvString(value)];
}

class FormData {
  /** @type {Entry[]} */
  #entries = [];

  /** @param {unknown} [form] */
  constructor(form = undefined) {
    if (form !== undefined) throw new TypeError("FormData constructor: Argument 1 could not be converted to: undefined.");
  }

  static {
    require("./pairs.js")(FormData, (/** @type {FormData} */ form) => form.#entries);
  }

  /** @param {unknown} name @param {unknown} value @param {unknown} [filename] */
  append(name, value, filename = undefined) {
    if (arguments.length < 2) throw missing("name", "value");
    this.#entries.push(entry(toUsvString(name), value, filename));
  }

  /** @param {unknown} name */
  delete(name) {
    if (arguments.length < 1) throw missing("name");
    const key = toUsvString(name);
    this.#entries = this.#entries.filter(([own]) => own !== key);
  }

  /** @param {unknown} name */
  get(name) {
    if (arguments.length < 1) throw missing("name");
    const key = toUsvString(name);
    return this.#entries.find(([own]) => own === key)?.[1] ?? null;
  }

  /** @param {unknown} name */
  getAll(name) {
    if (arguments.length < 1) throw missing("name");
    const key = toUsvString(name);
    return this.#entries.filter(([own]) => own === key).map(([, value]) => value);
  }

  /** @param {unknown} name */
  has(name) {
    if (arguments.length < 1) throw missing("name");
    const key = toUsvString(name);
    return this.#entries.some(([own]) => own === key);
  }

  /** @param {unknown} name @param {unknown} value @param {unknown} [filename] */
  set(name, value, filename = undefined) {
    if (arguments.length < 2) throw missing("name", "value");
    const added = entry(toUsvString(name), value, filename);
    const index = this.#entries.findIndex(([own]) => own === added[0]);
    this.#entries = this.#entries.filter(([own]) => own !== added[0]);
    this.#entries.splice(index < 0 ? Infinity : index, 0, added);
  }
}

defineInterface(FormData);
defineInspection(FormData, (form) => Object.fromEntries(Array.from(form.keys(), (name) => [name, form.getAll(name).length > 1 ? form.getAll(name) : form.get(name)])));

module.exports = { FormData };
