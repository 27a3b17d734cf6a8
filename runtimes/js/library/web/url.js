// URL.
"use strict";

const { PARTS, parse, set } = require("./url-parser.js");
const { INTERNAL, defineInterface, missing } = require("./webidl.js");

const GLOBAL_ORIGIN = Symbol.for("undici.globalOrigin.1");
const SEARCH = PARTS.indexOf("search");

/** @param {string} input @param {string} [base] */
const invalid = (input, base) => Object.assign(new TypeError("Invalid URL"), { code: "ERR_INVALID_URL", input }, base !== undefined && { base });

/** @param {unknown} base */
const optional = (base) => (base === undefined ? undefined : `${base}`);

class URL {
  /** @type {string[]} */
  #parts;
  /** @type {any} */
  #parameters;
  /** The parameters have changed. They are serialized when the URL is next read, so that adding many stays linear. */
  #isStale = false;

  /** @param {any} input @param {any} [base] */
  constructor(input, base = undefined) {
    const parts = input === INTERNAL ? base : parse(`${input}`, base === undefined ? base : `${base}`);
    if (!parts) throw invalid(`${input}`, optional(base));
    this.#parts = parts;
  }

  static {
    PARTS.forEach((part, index) => {
      /** @type {ThisType<URL>} */
      const accessor = {
        get [part]() {
          return (this.#isStale ? this.#current() : this.#parts)[index];
        },
        set [part](/** @type {unknown} */ value) {
          this.#set(part, `${value}`);
        },
      };
      Object.defineProperty(URL.prototype, part, { ...Object.getOwnPropertyDescriptor(accessor, part), ...(part === "origin" && { set: undefined }) });
    });
  }

  /** @param {unknown} input @param {unknown} [base] */
  static canParse(input, base = undefined) {
    if (arguments.length < 1) throw missing("url");
    return parse(`${input}`, optional(base)) !== undefined;
  }

  /** @param {unknown} input @param {unknown} [base] */
  static parse(input, base = undefined) {
    if (arguments.length < 1) throw missing("url");
    const parts = parse(`${input}`, optional(base));
    return parts ? new URL(INTERNAL, parts) : null;
  }

  /** @param {unknown} blob */
  static createObjectURL(blob) {
    return require("./local-urls.js").createObjectURL(blob);
  }

  /** @param {unknown} url */
  static revokeObjectURL(url) {
    if (arguments.length < 1) throw missing("url");
    require("./local-urls.js").revokeObjectURL(url);
  }

  #current() {
    if (this.#isStale) this.#parts = set(this.#parts[0], "search", require("./search-params.js").serialize(this.#parameters)) ?? this.#parts;
    this.#isStale = false;
    return this.#parts;
  }

  /** @param {string} part @param {string} value */
  #set(part, value) {
    const [href] = this.#current();
    const parts = part === "href" ? parse(value) : set(href, part, value);
    if (!parts) throw invalid(value);
    this.#parts = parts;
    if (this.#parameters && (part === "href" || part === "search")) this.#attach();
  }

  #attach() {
    const { URLSearchParams, attach } = require("./search-params.js");
    return (this.#parameters = attach(this.#parameters ?? new URLSearchParams(), this.#parts[SEARCH], () => (this.#isStale = true)));
  }

  get searchParams() {
    return this.#parameters ?? this.#attach();
  }

  toString() {
    return this.#current()[0];
  }

  toJSON() {
    return this.#current()[0];
  }
}

defineInterface(URL, {
  statics: ["canParse", "createObjectURL", "parse", "revokeObjectURL"],
  shown: ["href", "origin", ...PARTS.slice(1, SEARCH + 1), "searchParams", "hash"],
});

/**
 * Parses a URL that was given to one of the Fetch standard's classes. As in Node, undici's `setGlobalOrigin` sets its base.
 * @param {unknown} input
 * @returns {any}
 */
function parseForFetch(input) {
  const parts = parse(`${input}`, Reflect.get(globalThis, GLOBAL_ORIGIN)?.href);
  if (!parts) throw new TypeError(`Failed to parse URL from ${input}`, { cause: invalid(`${input}`) });
  return new URL(INTERNAL, parts);
}

module.exports = { URL, parseForFetch };
