// Headers. Those that came over the wire are parsed when they are first looked at.
"use strict";

const TOKEN = /^[\w!#$%&'*+.^`|~-]+$/;
const PADDING = /^[\t\n\r ]+|[\t\n\r ]+$/g;

/** @param {unknown} name */
function checkedName(name) {
  const text = String(name);
  if (!TOKEN.test(text)) throw new TypeError(`Headers: ${JSON.stringify(text)} is an invalid header name.`);
  return text.toLowerCase();
}

/**
 * Node also refuses characters beyond Latin-1. Here, as in workerd, such a value is sent as UTF-8.
 * @param {unknown} value
 */
function checkedValue(value) {
  let text = String(value);
  if (text.trim() !== text) text = text.replace(PADDING, "");
  if (text.includes("\n") || text.includes("\r") || text.includes("\0")) throw new TypeError(`Headers: ${JSON.stringify(text)} is an invalid header value.`);
  return text;
}

class Headers {
  /** @type {Map<string, string[]>} */
  #parsed = new Map();
  #lines = "";

  /** @param {any} [init] */
  constructor(init = undefined) {
    if (init === undefined) return;
    if (init === null || typeof init !== "object") throw new TypeError("Headers: the argument must be an object, or a sequence of pairs.");
    if (#parsed in init) {
      for (const [name, values] of init.#map) this.#parsed.set(name, [...values]);
      return;
    }
    for (const entry of init[Symbol.iterator] ? init : Object.entries(init)) {
      const pair = typeof entry === "string" ? [] : [...entry];
      if (pair.length !== 2) throw new TypeError("Headers: each header must be a pair of a name and a value.");
      this.#add(checkedName(pair[0]), checkedValue(pair[1]));
    }
  }

  /** @param {string} lines names and values by turns */
  static ofLines(lines) {
    const headers = new Headers();
    headers.#lines = lines;
    return headers;
  }

  /**
   * Returns alternating names and values.
   * @param {Headers} headers
   */
  static flatten(headers) {
    const flat = [];
    for (const [name, values] of headers.#map) {
      if (name === "set-cookie") for (const value of values) flat.push(name, value);
      else flat.push(name, join(name, values));
    }
    return flat;
  }

  /**
   * @param {Headers} headers
   * @param {string} type
   */
  static defaultType(headers, type) {
    if (!headers.#map.has("content-type")) headers.#parsed.set("content-type", [type]);
  }

  get #map() {
    if (this.#lines) {
      const lines = this.#lines.split("\n");
      this.#lines = "";
      for (let index = 0; index < lines.length; index += 2) this.#add(lines[index], lines[index + 1]);
    }
    return this.#parsed;
  }

  /** @param {string} name @param {string} value */
  #add(name, value) {
    const values = this.#map.get(name);
    if (values) values.push(value);
    else this.#parsed.set(name, [value]);
  }

  /** @param {unknown} name @param {unknown} value */
  append(name, value) {
    this.#add(checkedName(name), checkedValue(value));
  }

  /** @param {unknown} name @param {unknown} value */
  set(name, value) {
    this.#map.set(checkedName(name), [checkedValue(value)]);
  }

  /** @param {unknown} name */
  get(name) {
    const key = checkedName(name);
    const values = this.#map.get(key);
    return values ? join(key, values) : null;
  }

  getSetCookie() {
    return [...(this.#map.get("set-cookie") ?? [])];
  }

  /** @param {unknown} name */
  has(name) {
    return this.#map.has(checkedName(name));
  }

  /** @param {unknown} name */
  delete(name) {
    this.#map.delete(checkedName(name));
  }

  /** @param {(value: string, name: string, headers: Headers) => void} callback @param {unknown} [self] */
  forEach(callback, self) {
    for (const [name, value] of this.#entries()) callback.call(self, value, name, this);
  }

  *#entries() {
    for (const name of [...this.#map.keys()].sort()) {
      const values = this.#parsed.get(name);
      if (name === "set-cookie") for (const value of values ?? []) yield [name, value];
      else if (values) yield [name, join(name, values)];
    }
  }

  entries() {
    return this.#entries();
  }

  keys() {
    return this.#entries().map(([name]) => name);
  }

  values() {
    return this.#entries().map(([, value]) => value);
  }

  [Symbol.iterator]() {
    return this.#entries();
  }

  [Symbol.for("nodejs.util.inspect.custom")]() {
    return Object.fromEntries(this);
  }

  get [Symbol.toStringTag]() {
    return "Headers";
  }
}

/** @type {(name: string, values: string[]) => string} */
const join = (name, values) => (values.length === 1 ? values[0] : values.join(name === "cookie" ? "; " : ", "));

module.exports = { Headers, TOKEN };
