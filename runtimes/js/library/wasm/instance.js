// `WebAssembly.Instance`: reads the imports, chooses a store, and makes the exports.
"use strict";

const native = require("../internal/native.js").group("wasm");
const { LinkError } = require("./errors.js");
const { findExtern, objectAt, settle } = require("./externs.js");
const { codeOf } = require("./module.js");
const { Store, isExportedFunction } = require("./store.js");

/**
 * An import whose value has been checked.
 * @typedef {object} Link
 * @property {string} label
 * @property {InstanceType<typeof Store>} [home] The store that the value is in, and cannot leave.
 * @property {(store: InstanceType<typeof Store>) => number} idIn
 */

/** @type {(value: unknown) => boolean} */
const isObject = (value) => Object(value) === value;

/** @type {Record<string, string>} */
const JAVASCRIPT_TYPES = { i32: "number", i64: "bigint", f32: "number", f64: "number" };

/**
 * @param {any} imports
 * @param {ReturnType<typeof native.imports>[number]} wanted
 * @returns {Link}
 */
function link(imports, [module, name, kind, type]) {
  const label = `the import ${JSON.stringify(module)} ${JSON.stringify(name)}`;
  const namespace = imports?.[module];
  if (!isObject(namespace)) throw new TypeError(`WebAssembly.Instance(): ${label} needs an object ${JSON.stringify(module)} in the second argument`);
  const value = namespace[name];
  const refuse = (/** @type {string} */ wanted) => new LinkError(`WebAssembly.Instance(): ${label} must be ${wanted}`);
  if (kind === "function") {
    if (typeof value !== "function") throw refuse("a function");
    return { label, idIn: (store) => (isExportedFunction(value) ? store.idOfFunction(value) : store.addFunction(value, type)) };
  }
  const extern = findExtern(value, kind);
  const [inputs, [content]] = type;
  if (kind === "global" && inputs.length === 0) {
    // A constant is copied, so that it can come from any store.
    const isValue = content === "externref" || (content === "anyfunc" ? value === null || isExportedFunction(value) : typeof value === JAVASCRIPT_TYPES[content]);
    if (extern ? extern.isMutable || extern.type !== content : !isValue) throw refuse(`a value or an immutable WebAssembly.Global of type ${content}`);
    const constant = extern ? value.value : value;
    return {
      label,
      idIn(store) {
        const id = native.addGlobal(store.handle, content, false, store.toWasm(constant, content));
        if (extern) store.objects[id] = value;
        store.watch(id, false);
        return id;
      },
    };
  }
  if (!extern) throw refuse(`a WebAssembly.${kind[0].toUpperCase()}${kind.slice(1)}`);
  return { label, home: extern.place?.store, idIn: (store) => (extern.place ?? settle(value, store)).id };
}

/** @type {WeakMap<object, Readonly<Record<string, unknown>>>} */
const exportsByInstance = new WeakMap();

class Instance {
  /**
   * @param {unknown} module
   * @param {unknown} [imports]
   */
  constructor(module, imports) {
    const code = codeOf(module);
    if (imports !== undefined && !isObject(imports)) throw new TypeError("WebAssembly.Instance(): the second argument must be an object");
    const links = native.imports(code.compiled).map((wanted) => link(imports, wanted));
    const first = links.find(({ home }) => home);
    const stranger = links.find(({ home }) => home && home !== first?.home);
    if (stranger) {
      const fix = "make both with their constructors and import them before using them, or take both from one instance";
      throw new LinkError(`WebAssembly.Instance(): Scission's nodejs environment cannot join ${first?.label} and ${stranger.label}, which are already in separate use; ${fix}`);
    }
    const store = first?.home ?? new Store(code);
    const names = [...code.exports, ...code.hiddenExports].map(({ name }) => name);
    store.run(() => {
      const { references } = store;
      const { canSweep } = references;
      const importIds = links.map(({ idIn }) => idIn(store));
      // An instance that traps as it starts may live on in a table, though its exports are never known.
      references.canSweep = false;
      const ids = native.instantiate(store.handle, store.compiled(code), importIds, names);
      code.hiddenExports.forEach(({ kind }, at) => store.watch(ids[code.exports.length + at], kind === "table"));
      references.canSweep = canSweep;
      const exports = Object.create(null);
      code.exports.forEach(({ name, kind, index }, at) => (exports[name] = kind === "function" ? store.functionAt(ids[at], index) : objectAt({ store, id: ids[at] }, kind)));
      exportsByInstance.set(this, Object.freeze(exports));
    });
  }

  get exports() {
    const exports = exportsByInstance.get(this);
    if (!exports) throw new TypeError("WebAssembly: the receiver is not a WebAssembly.Instance");
    return exports;
  }
}

module.exports = { Instance };
