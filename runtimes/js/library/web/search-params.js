// URLSearchParams.
"use strict";

const { INSPECT, defineInterface, isObject, missing, toUsvString } = require("./webidl.js");

const { decodeForm, encodeFormPart } = require("../internal/native.js").group("url");

/** @typedef {[string, string]} Pair */

/** Makes the parameters those of a URL's query. @type {(parameters: URLSearchParams, search: string, changed: () => void) => URLSearchParams} */
let attach;
/** @type {(parameters: URLSearchParams) => string} */
let serialize;

/** @param {string} search */
const parse = (search) => (search ? decodeForm(search[0] === "?" ? search.slice(1) : search) : []);

/**
 * @param {any} entry
 * @returns {Pair}
 */
function toPair(entry) {
  const pair = isObject(entry) && entry[Symbol.iterator] ? [...entry] : [];
  if (pair.length !== 2) throw require("../internal/errors.js").coded(TypeError, "ERR_INVALID_TUPLE", "Each query pair must be an iterable [name, value] tuple");
  return [toUsvString(pair[0]), toUsvString(pair[1])];
}

/** Names that differ only in lone surrogates become one. @param {any} record */
function pairsOfRecord(record) {
  /** @type {Map<string, string>} */
  const values = new Map();
  for (const name of Reflect.ownKeys(record)) {
    if (Object.prototype.propertyIsEnumerable.call(record, name)) values.set(toUsvString(name), toUsvString(record[name]));
  }
  return [...values];
}

/** @param {unknown} name @param {unknown} [value] */
function matcher(name, value) {
  const key = toUsvString(name);
  const text = value === undefined ? undefined : toUsvString(value);
  return (/** @type {Pair} */ pair) => pair[0] === key && (text === undefined || pair[1] === text);
}

class URLSearchParams {
  /** @type {Pair[]} */
  #pairs;
  /** @type {(() => void) | undefined} */
  #changed;

  static {
    attach = (parameters, search, changed) => {
      parameters.#pairs = parse(search);
      parameters.#changed = changed;
      return parameters;
    };
    serialize = (parameters) => parameters.#pairs.map((pair) => `${encodeFormPart(pair[0])}=${encodeFormPart(pair[1])}`).join("&");
    require("./pairs.js")(URLSearchParams, (/** @type {URLSearchParams} */ parameters) => parameters.#pairs);
  }

  /** @param {any} init */
  constructor(init = "") {
    if (!isObject(init)) this.#pairs = parse(`${init ?? ""}`);
    else if (init[Symbol.iterator] === undefined || init[Symbol.iterator] === null) this.#pairs = pairsOfRecord(init);
    else if (typeof init[Symbol.iterator] === "function") this.#pairs = Array.from(init, toPair);
    else throw require("../internal/errors.js").coded(TypeError, "ERR_ARG_NOT_ITERABLE", "Query pairs must be iterable");
  }

  /** @param {Pair[]} pairs */
  #update(pairs) {
    this.#pairs = pairs;
    this.#changed?.();
  }

  get size() {
    return this.#pairs.length;
  }

  /** @param {unknown} name @param {unknown} value */
  append(name, value) {
    if (arguments.length < 2) throw missing("name", "value");
    this.#pairs.push([toUsvString(name), toUsvString(value)]);
    this.#changed?.();
  }

  /** @param {unknown} name @param {unknown} [value] */
  delete(name, value = undefined) {
    if (arguments.length < 1) throw missing("name");
    const matches = matcher(name, value);
    this.#update(this.#pairs.filter((pair) => !matches(pair)));
  }

  /** @param {unknown} name */
  get(name) {
    if (arguments.length < 1) throw missing("name");
    return this.#pairs.find(matcher(name))?.[1] ?? null;
  }

  /** @param {unknown} name */
  getAll(name) {
    if (arguments.length < 1) throw missing("name");
    return this.#pairs.filter(matcher(name)).map((pair) => pair[1]);
  }

  /** @param {unknown} name @param {unknown} [value] */
  has(name, value = undefined) {
    if (arguments.length < 1) throw missing("name");
    return this.#pairs.some(matcher(name, value));
  }

  /** @param {unknown} name @param {unknown} value */
  set(name, value) {
    if (arguments.length < 2) throw missing("name", "value");
    const key = toUsvString(name);
    const text = toUsvString(value);
    const first = this.#pairs.find((pair) => pair[0] === key);
    if (first) first[1] = text;
    else this.#pairs.push([key, text]);
    this.#update(first ? this.#pairs.filter((pair) => pair === first || pair[0] !== key) : this.#pairs);
  }

  sort() {
    this.#update(this.#pairs.sort(([one], [other]) => Number(one > other) - Number(one < other)));
  }

  toString() {
    return serialize(this);
  }

  /** @type {(depth: number, options: object, inspect: Function) => string} */
  [INSPECT](_, options, inspect) {
    const pairs = this.#pairs.map((pair) => pair.map((part) => inspect(part, options)).join(" => "));
    return `${this.constructor.name} {${pairs.length > 0 ? ` ${pairs.join(", ")} ` : ""}}`;
  }
}

defineInterface(URLSearchParams);

module.exports = { URLSearchParams, attach, serialize };
