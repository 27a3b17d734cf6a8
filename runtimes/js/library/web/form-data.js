// FormData.
"use strict";

const { File, bytesOf } = require("./blob.js");

/**
 * @param {unknown} name
 * @param {any} value
 * @param {string | undefined} filename
 * @returns {[string, string | File]}
 */
function entry(name, value, filename) {
  if (!bytesOf(value)) {
    if (filename !== undefined || ["Blob", "File"].includes(value?.[Symbol.toStringTag])) throw new TypeError("A form's files must be the global Blob or File");
    return [String(name), String(value)];
  }
  const isNamed = value instanceof File && filename === undefined;
  return [String(name), isNamed ? value : new File([value], filename ?? "blob", value)];
}

class FormData {
  /** @type {[string, string | File][]} */
  #entries = [];

  /** @param {unknown} name @param {unknown} value @param {string} [filename] */
  append(name, value, filename) {
    this.#entries.push(entry(name, value, filename));
  }

  /** @param {unknown} name @param {unknown} value @param {string} [filename] */
  set(name, value, filename) {
    const index = this.#entries.findIndex(([own]) => own === String(name));
    this.delete(name);
    this.#entries.splice(index < 0 ? Infinity : index, 0, entry(name, value, filename));
  }

  /** @param {unknown} name */
  delete(name) {
    this.#entries = this.#entries.filter(([own]) => own !== String(name));
  }

  /** @param {unknown} name */
  getAll(name) {
    return this.#entries.filter(([own]) => own === String(name)).map(([, value]) => value);
  }

  /** @param {unknown} name */
  get(name) {
    return this.getAll(name)[0] ?? null;
  }

  /** @param {unknown} name */
  has(name) {
    return this.get(name) !== null;
  }

  /** @param {(value: string | File, name: string, form: FormData) => void} callback @param {unknown} [self] */
  forEach(callback, self) {
    for (const [name, value] of this.#entries) callback.call(self, value, name, this);
  }

  entries() {
    return this.#entries.values().map(([name, value]) => [name, value]);
  }

  keys() {
    return this.#entries.values().map(([name]) => name);
  }

  values() {
    return this.#entries.values().map(([, value]) => value);
  }

  [Symbol.iterator]() {
    return this.entries();
  }

  get [Symbol.toStringTag]() {
    return "FormData";
  }
}

module.exports = { FormData };
