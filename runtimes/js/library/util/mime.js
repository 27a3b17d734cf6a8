// MIMEType and MIMEParams, which parse and print as WHATWG's MIME Sniffing standard says.
"use strict";

const { labelled } = require("../internal/errors.js");
const { parse, serialize } = require("../web/mime-type.js");

const NOT_IN_TOKEN = /[^!#$%&'*+\-.^_`|~A-Za-z\d]/;
const NOT_IN_VALUE = /[^\t -~\x80-\xff]/;

/** @type {(part: string, text: string, index: number) => Error} */
const invalid = (part, text, index) => labelled(TypeError, "ERR_INVALID_MIME_SYNTAX", `The MIME syntax for a ${part} in "${text}" is invalid${index < 0 ? "" : ` at ${index}`}`);

/** @param {string} part @param {string} text */
function token(part, text, whole = text) {
  if (text === "" || NOT_IN_TOKEN.test(text)) throw invalid(part, whole, text.search(NOT_IN_TOKEN));
  return text;
}

/** Removes HTTP's white space from the end. @param {string} text */
const trimEnd = (text) => text.replace(/(?<![\t\n\r ])[\t\n\r ]+$/, "");

class MIMEParams {
  /** @type {Map<string, string>} */
  #values = new Map();

  /** @param {string} name */
  delete(name) {
    this.#values.delete(name);
  }

  /** @param {string} name */
  get(name) {
    return this.#values.get(name) ?? null;
  }

  /** @param {string} name */
  has(name) {
    return this.#values.has(name);
  }

  /** @param {string} name @param {string} value */
  set(name, value) {
    [name, value] = [token("parameter name", `${name}`), `${value}`];
    if (NOT_IN_VALUE.test(value)) throw invalid("parameter value", value, value.search(NOT_IN_VALUE));
    this.#values.set(name, value);
  }

  *entries() {
    yield* this.#values;
  }

  *keys() {
    yield* this.#values.keys();
  }

  *values() {
    yield* this.#values.values();
  }

  toString() {
    return serialize({ essence: "", parameters: this.#values }).slice(1);
  }
}

class MIMEType {
  #type;
  #subtype;
  #params = new MIMEParams();

  /** @param {unknown} input */
  constructor(input) {
    const text = `${input}`;
    const [, type, subtype] = /^[\t\n\r ]*([^/]*)\/([^;]*)/.exec(text) ?? [];
    if (type === undefined) throw invalid("type", text, text.replace(/^[\t\n\r ]+/, "").search(NOT_IN_TOKEN));
    this.#type = token("type", type, text).toLowerCase();
    this.#subtype = token("subtype", trimEnd(subtype), text).toLowerCase();
    for (const [name, value] of parse(text)?.parameters ?? []) this.#params.set(name, value);
  }

  get type() {
    return this.#type;
  }

  set type(type) {
    this.#type = token("type", `${type}`).toLowerCase();
  }

  get subtype() {
    return this.#subtype;
  }

  set subtype(subtype) {
    this.#subtype = token("subtype", `${subtype}`).toLowerCase();
  }

  get essence() {
    return `${this.#type}/${this.#subtype}`;
  }

  get params() {
    return this.#params;
  }

  toString() {
    const params = this.#params.toString();
    return params ? `${this.essence};${params}` : this.essence;
  }
}

for (const { prototype } of [MIMEParams, MIMEType]) Object.defineProperty(prototype, "toJSON", { value: prototype.toString, writable: true, configurable: true });
Object.defineProperty(MIMEParams.prototype, Symbol.iterator, { value: MIMEParams.prototype.entries, writable: true, configurable: true });

module.exports = { MIMEParams, MIMEType };
