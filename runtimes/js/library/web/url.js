// URL and URLSearchParams, over the native parser.
"use strict";

const parser = require("../internal/native.js").group("url");

const PARTS = ["href", "protocol", "username", "password", "host", "hostname", "port", "pathname", "search", "hash", "origin"];
const SEARCH = PARTS.indexOf("search");
const INSPECT = Symbol.for("nodejs.util.inspect.custom");

/** @type {(parameters: URLSearchParams, search: string, changed: (search: string) => void) => void} */
let attach;

/** @param {string} search */
const parseSearch = (search) => parser.decodeForm(search[0] === "?" ? search.slice(1) : search);

class URLSearchParams {
  /** @type {[string, string][]} */
  #pairs;
  /** @type {((search: string) => void) | undefined} */
  #changed;

  static {
    attach = (parameters, search, changed) => {
      parameters.#pairs = parseSearch(search);
      parameters.#changed = changed;
    };
  }

  /** @param {any} init */
  constructor(init = "") {
    if (typeof init !== "object" || init === null) {
      this.#pairs = parseSearch(String(init ?? ""));
      return;
    }
    this.#pairs = Array.from(init[Symbol.iterator] ? init : Object.entries(init), (/** @type {any} */ pair) => {
      if (typeof pair === "string" || pair?.length !== 2) throw new TypeError("Each query pair must be an iterable [name, value] tuple");
      return [String(pair[0]), String(pair[1])];
    });
  }

  /** @param {[string, string][]} pairs */
  #update(pairs) {
    this.#pairs = pairs;
    this.#changed?.(this.#serialized());
  }

  /** @param {unknown} name @param {unknown} [value] */
  #matcher(name, value) {
    return (/** @type {[string, string]} */ pair) => pair[0] === String(name) && (value === undefined || pair[1] === String(value));
  }

  get size() {
    return this.#pairs.length;
  }

  /** @param {unknown} name @param {unknown} value */
  append(name, value) {
    this.#pairs.push([String(name), String(value)]);
    this.#update(this.#pairs);
  }

  /** @param {unknown} name @param {unknown} [value] */
  delete(name, value) {
    const matches = this.#matcher(name, value);
    this.#update(this.#pairs.filter((pair) => !matches(pair)));
  }

  /** @param {unknown} name */
  get(name) {
    return this.#pairs.find(this.#matcher(name))?.[1] ?? null;
  }

  /** @param {unknown} name */
  getAll(name) {
    return this.#pairs.filter(this.#matcher(name)).map(([, value]) => value);
  }

  /** @param {unknown} name @param {unknown} [value] */
  has(name, value) {
    return this.#pairs.some(this.#matcher(name, value));
  }

  /** @param {unknown} name @param {unknown} value */
  set(name, value) {
    const matches = this.#matcher(name);
    const first = this.#pairs.find(matches);
    if (!first) return this.#update([...this.#pairs, [String(name), String(value)]]);
    first[1] = String(value);
    this.#update(this.#pairs.filter((pair) => pair === first || !matches(pair)));
  }

  sort() {
    this.#update(this.#pairs.sort(([one], [other]) => Number(one > other) - Number(one < other)));
  }

  /** @param {(value: string, name: string, parameters: URLSearchParams) => void} callback @param {unknown} [self] */
  forEach(callback, self) {
    for (const [name, value] of this.#entries()) callback.call(self, value, name, this);
  }

  // Subclasses may implement any public iterator in terms of another, so the public ones must not call each other.
  *#entries() {
    for (let index = 0; index < this.#pairs.length; index++) yield [...this.#pairs[index]];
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

  toString() {
    return this.#serialized();
  }

  #serialized() {
    return this.#pairs.map((pair) => pair.map((part) => parser.encodeFormPart(part)).join("=")).join("&");
  }

  [Symbol.iterator]() {
    return this.#entries();
  }

  [INSPECT]() {
    return `URLSearchParams { ${this.#pairs.map(([name, value]) => `'${name}' => '${value}'`).join(", ")} }`;
  }

  get [Symbol.toStringTag]() {
    return "URLSearchParams";
  }
}

/** @param {unknown} input */
const invalid = (input) => Object.assign(new TypeError("Invalid URL"), { code: "ERR_INVALID_URL", input });

/**
 * The native parser refuses a reference that starts with more than two slashes, which the web's schemes allow.
 * @param {any} input
 * @param {any} base
 */
const parse = (input, base) => parser.parse(input, base) ?? (/^\s*(?:https?|wss?|ftp):/i.test(base) ? parser.parse(String(input).replace(/^\s*[/\\]{3,}/, "//"), base) : undefined);

class URL {
  #parts;
  /** @type {URLSearchParams | undefined} */
  #parameters;

  /** @param {any} input @param {any} [base] */
  constructor(input, base) {
    const parts = parse(input, base);
    if (!parts) throw invalid(input);
    this.#parts = parts;
  }

  static {
    PARTS.forEach((part, index) => {
      Object.defineProperty(URL.prototype, part, {
        enumerable: true,
        configurable: true,
        /** @this {URL} */
        get() {
          return this.#parts[index];
        },
        /** @this {URL} */
        set(value) {
          if (part === "origin") return;
          this.#set(part, value);
          if (this.#parameters && (part === "href" || part === "search")) this.#attach(this.#parameters);
        },
      });
    });
  }

  /** @param {any} input @param {any} [base] */
  static canParse(input, base) {
    return parse(input, base) !== undefined;
  }

  /** @param {any} input @param {any} [base] */
  static parse(input, base) {
    return URL.canParse(input, base) ? new URL(input, base) : null;
  }

  static createObjectURL() {
    throw require("../internal/errors.js").unsupported("URL.createObjectURL", "pass the Blob itself, or make a data: URL");
  }

  static revokeObjectURL() {}

  /** @param {string} part @param {string} value */
  #set(part, value) {
    const parts = parser.set(this.#parts[0], part, value);
    if (!parts) throw invalid(value);
    this.#parts = parts;
  }

  /** @param {URLSearchParams} parameters */
  #attach(parameters) {
    attach(parameters, this.#parts[SEARCH], (search) => this.#set("search", search));
    return parameters;
  }

  get searchParams() {
    return (this.#parameters ??= this.#attach(new URLSearchParams()));
  }

  toString() {
    return this.#parts[0];
  }

  toJSON() {
    return this.#parts[0];
  }

  [INSPECT]() {
    return Object.fromEntries(PARTS.map((part, index) => [part, this.#parts[index]]));
  }

  get [Symbol.toStringTag]() {
    return "URL";
  }
}

module.exports = { URL, URLSearchParams };
