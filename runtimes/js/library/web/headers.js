// Headers. Those that came over the wire are parsed when they are first looked at.
"use strict";

const { defineInspection, defineInterface, isObject, missing } = require("./webidl.js");

const TOKEN = /^[\w!#$%&'*+.^`|~-]+$/;
const PADDING = /^[\t\n\r ]+|[\t\n\r ]+$/g;

/** @param {unknown} name */
function checkedName(name) {
  const text = `${name}`;
  if (!TOKEN.test(text)) throw new TypeError(`Headers: ${JSON.stringify(text)} is an invalid header name.`);
  return text.toLowerCase();
}

/**
 * Node also refuses characters beyond Latin-1. Here, as in workerd, such a value is sent as UTF-8.
 * @param {unknown} value
 */
function checkedValue(value) {
  let text = `${value}`;
  if (text.trim() !== text) text = text.replace(PADDING, "");
  if (text.includes("\n") || text.includes("\r") || text.includes("\0")) throw new TypeError(`Headers: ${JSON.stringify(text)} is an invalid header value.`);
  return text;
}

class Headers {
  /** Only Set-Cookie has several values, since those cannot be joined. @type {Map<string, string | string[]>} */
  #parsed = new Map();
  #lines = "";
  /** What iteration gives, until the next change. @type {[string, string][] | undefined} */
  #sorted;
  #isImmutable = false;

  /** @param {any} [init] */
  constructor(init = undefined) {
    if (init === undefined) return;
    if (!isObject(init)) throw new TypeError("Headers: the argument must be an object, or a sequence of pairs.");
    const iterate = init[Symbol.iterator];
    // A subclass with its own iterator may keep its headers elsewhere.
    if (iterate === ownIterate && #parsed in init) this.#copy(init);
    else if (iterate === undefined || iterate === null) this.#addRecord(init);
    else for (const entry of { [Symbol.iterator]: () => iterate.call(init) }) this.#addPair(entry);
  }

  static {
    require("./pairs.js")(Headers, (/** @type {Headers} */ headers) => (headers.#sorted ??= headers.#sort()));
  }

  /** @param {string} lines names and values by turns */
  static ofLines(lines) {
    const headers = new Headers();
    headers.#lines = lines;
    return headers;
  }

  /** @param {Headers} original */
  static clone(original) {
    const headers = new Headers();
    headers.#copy(original);
    headers.#isImmutable = original.#isImmutable;
    return headers;
  }

  /** @param {Headers} headers */
  static freeze(headers) {
    headers.#isImmutable = true;
    return headers;
  }

  /**
   * Returns alternating names and values.
   * @param {Headers} headers
   */
  static flatten(headers) {
    /** @type {string[]} */
    const flat = [];
    headers.#map.forEach((value, name) => {
      if (typeof value === "string") flat.push(name, value);
      else for (const cookie of value) flat.push(name, cookie);
    });
    return flat;
  }

  /**
   * @param {Headers} headers
   * @param {string} type
   */
  static defaultType(headers, type) {
    if (!headers.#map.has("content-type")) headers.#parsed.set("content-type", type);
  }

  get #map() {
    if (this.#lines) {
      const lines = this.#lines.split("\n");
      this.#lines = "";
      for (let index = 0; index < lines.length; index += 2) this.#add(lines[index], lines[index + 1]);
    }
    return this.#parsed;
  }

  /** @param {Headers} original */
  #copy(original) {
    this.#lines = original.#lines;
    original.#parsed.forEach((value, name) => this.#parsed.set(name, typeof value === "string" ? value : [...value]));
  }

  /** @param {any} record */
  #addRecord(record) {
    for (const name of Reflect.ownKeys(record)) {
      if (Object.prototype.propertyIsEnumerable.call(record, name)) this.#add(checkedName(name), checkedValue(record[name]));
    }
  }

  /** @param {any} entry */
  #addPair(entry) {
    const pair = isObject(entry) ? [...entry] : [];
    if (pair.length !== 2) throw new TypeError("Headers: each header must be a pair of a name and a value.");
    this.#add(checkedName(pair[0]), checkedValue(pair[1]));
  }

  /** @param {string} name @param {string} value */
  #add(name, value) {
    const present = this.#map.get(name);
    if (present === undefined) this.#parsed.set(name, name === "set-cookie" ? [value] : value);
    else if (typeof present === "string") this.#parsed.set(name, `${present}${name === "cookie" ? ";" : ","} ${value}`);
    else present.push(value);
  }

  #beforeChange() {
    if (this.#isImmutable) throw new TypeError("immutable");
    this.#sorted = undefined;
  }

  #sort() {
    /** @type {[string, string][]} */
    const pairs = [];
    for (const name of [...this.#map.keys()].sort()) {
      const value = this.#parsed.get(name) ?? "";
      if (typeof value === "string") pairs.push([name, value]);
      else for (const cookie of value) pairs.push([name, cookie]);
    }
    return pairs;
  }

  /** @param {unknown} name @param {unknown} value */
  append(name, value) {
    if (arguments.length < 2) throw missing("name", "value");
    const key = checkedName(name);
    const text = checkedValue(value);
    this.#beforeChange();
    this.#add(key, text);
  }

  /** @param {unknown} name */
  delete(name) {
    if (arguments.length < 1) throw missing("name");
    const key = checkedName(name);
    this.#beforeChange();
    this.#map.delete(key);
  }

  /** @param {unknown} name */
  get(name) {
    if (arguments.length < 1) throw missing("name");
    const value = this.#map.get(checkedName(name)) ?? null;
    return value === null || typeof value === "string" ? value : value.join(", ");
  }

  /** @param {unknown} name */
  has(name) {
    if (arguments.length < 1) throw missing("name");
    return this.#map.has(checkedName(name));
  }

  /** @param {unknown} name @param {unknown} value */
  set(name, value) {
    if (arguments.length < 2) throw missing("name", "value");
    const key = checkedName(name);
    const text = checkedValue(value);
    this.#beforeChange();
    this.#map.set(key, key === "set-cookie" ? [text] : text);
  }

  getSetCookie() {
    return [...(this.#map.get("set-cookie") ?? [])];
  }
}

const ownIterate = Reflect.get(Headers.prototype, Symbol.iterator);

defineInterface(Headers);
defineInspection(Headers, (headers) => Object.fromEntries(Array.from(headers.keys(), (name) => [name, headers.get(name)])));

module.exports = { Headers, TOKEN };
