// A store holds instances that share memories, tables or globals, and is freed when nothing refers to any of them.
// This file passes values and functions in and out of one.
"use strict";

const native = require("../internal/native.js").group("wasm");
const { makeError } = require("./errors.js");
const { References } = require("./references.js");

/** @typedef {import("../internal/native.js").WasmType} Type */
/** @typedef {import("./module.js").Code} Code */
/** @typedef {{ store: Store, id: number }} Place */

/**
 * Where each exported function is.
 * @type {WeakMap<object, Place>}
 */
const functionPlaces = new WeakMap();

/** @type {(type: string) => boolean} */
const isNumber = (type) => type === "i32" || type === "f32" || type === "f64";

/**
 * Converts a value as WebAssembly would for that type, but keeps it as JavaScript sees it.
 * @param {any} value
 * @param {string} type
 */
function coerce(value, type) {
  if (type === "i32") return value | 0;
  if (type === "i64") return BigInt.asIntN(64, value);
  if (type === "f32") return Math.fround(value);
  if (type === "f64") return +value;
  if (type === "externref" || value === null || functionPlaces.has(value)) return value;
  throw new TypeError("WebAssembly: a function reference must be null or an exported WebAssembly function");
}

class Store {
  /** @type {Function[]} */
  #callbacks = [];
  /** @type {Map<Code, Code["compiled"]>} */
  #compiled = new Map();
  /**
   * The id here of each function from another store.
   * @type {Map<Function, number>}
   */
  #foreign = new Map();
  /**
   * What stands for each id in JavaScript.
   * @type {any[]}
   */
  objects = [];
  references = new References();

  /** @param {Code} [code] The module that will probably be instantiated here. Any other must be compiled again. */
  constructor(code) {
    this.handle = native.createStore(code?.compiled, this.#callbacks, makeError);
    if (code) this.#compiled.set(code, code.compiled);
  }

  /** @param {Code} code */
  compiled(code) {
    const compiled = this.#compiled.get(code) ?? native.recompile(this.handle, code.bytes);
    this.#compiled.set(code, compiled);
    return compiled;
  }

  /**
   * @param {unknown} given
   * @param {string} type
   */
  toWasm(given, type) {
    const value = coerce(given, type);
    if (value === null) return null;
    if (type === "externref") return this.references.add(value);
    return type === "anyfunc" ? this.idOfFunction(value) : value;
  }

  /**
   * @param {any} value
   * @param {string} type
   * @returns {any}
   */
  toJs(value, type) {
    if (value === null) return null;
    if (type === "externref") return this.references.at(value);
    return type === "anyfunc" ? this.functionAt(value) : value;
  }

  /**
   * Notes a table or global, in case it holds externrefs.
   * @param {number} id
   * @param {boolean} isTable
   */
  watch(id, isTable) {
    if (native.typeOf(this.handle, id)[1][0] === "externref") this.references.holders.set(id, isTable);
  }

  /**
   * Runs code of the store's, and keeps every reference meanwhile.
   * @template T
   * @param {() => T} work
   */
  run(work) {
    this.references.calls++;
    try {
      return work();
    } finally {
      this.references.calls--;
      this.references.sweepIfDue(this.handle);
    }
  }

  /** @param {Function} exported */
  idOfFunction(exported) {
    const { store, id } = /** @type {Place} */ (functionPlaces.get(exported));
    if (store === this) return id;
    const own = this.#foreign.get(exported) ?? this.addFunction(exported, native.typeOf(store.handle, id));
    this.#foreign.set(exported, own);
    this.objects[own] = exported;
    return own;
  }

  /**
   * @param {Function} callback
   * @param {Type} type
   */
  addFunction(callback, [inputs, outputs]) {
    const { references } = this;
    const convertsInputs = inputs.some((type) => type === "externref" || type === "anyfunc");
    const [only] = outputs;
    /** @param {unknown[]} values */
    const call = (...values) => {
      references.calls++;
      try {
        const returned = callback(...(convertsInputs ? values.map((value, index) => this.toJs(value, inputs[index])) : values));
        if (outputs.length < 2) return only && this.toWasm(returned, only);
        const several = [...returned];
        if (several.length !== outputs.length) throw new TypeError(`WebAssembly: an import returned ${several.length} values in place of ${outputs.length}`);
        return several.map((value, index) => this.toWasm(value, outputs[index]));
      } finally {
        references.calls--;
      }
    };
    return native.addFunction(this.handle, this.#callbacks.push(call) - 1, inputs, outputs);
  }

  /**
   * @param {number} id
   * @param {number} [index] In its module, which is what names an exported function.
   * @returns {Function}
   */
  functionAt(id, index = id) {
    if (this.objects[id]) return this.objects[id];
    const { handle } = this;
    const [inputs, outputs] = native.typeOf(handle, id);
    /** @param {unknown[]} values */
    const convert = (values) => {
      const returned = native.call(handle, id, ...inputs.map((type, at) => this.toWasm(values[at], type)));
      return outputs.length < 2 ? this.toJs(returned, outputs[0]) : outputs.map((type, at) => this.toJs(returned[at], type));
    };
    // The function must refer to this object even when it converts nothing, to keep `objects`.
    const exported = inputs.every(isNumber) && outputs.every(isNumber) ? native.call.bind(this, handle, id) : (/** @type {unknown[]} */ ...values) => this.run(() => convert(values));
    functionPlaces.set(exported, { store: this, id });
    return (this.objects[id] = Object.defineProperties(exported, { name: { value: String(index) }, length: { value: inputs.length } }));
  }
}

module.exports = { Store, coerce, isExportedFunction: (/** @type {any} */ value) => functionPlaces.has(value) };
