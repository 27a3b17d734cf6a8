// `WebAssembly.Memory`, `Table` and `Global`. One that JavaScript makes stays out of any store for as long as it can, so that
// it can join the store of the instance that first imports it.
"use strict";

const native = require("../internal/native.js").group("wasm");
const { Store, coerce } = require("./store.js");

const MOST_PAGES = 65536;
/** The limit that the standard sets. */
const MOST_ELEMENTS = 10_000_000;
const VALUE_TYPES = ["i32", "i64", "f32", "f64", "externref", "anyfunc"];

/** @typedef {import("./store.js").Place} Place */

/**
 * @typedef {object} Extern
 * @property {string} kind
 * @property {Place} [place]
 * @property {string} type Of a global's value, or a table's elements.
 * @property {unknown[]} values A global's value or a table's elements, until it has a place.
 * @property {boolean} [isMutable]
 * @property {number} [initial]
 * @property {number} [maximum]
 */

/** @type {WeakMap<object, Extern>} */
const externs = new WeakMap();

/** @type {(object: any, kind: string) => Extern | undefined} */
const findExtern = (object, kind) => (externs.get(object)?.kind === kind ? externs.get(object) : undefined);

/** @type {(object: object, kind: string) => Extern} */
const externOf = (object, kind) => {
  const extern = findExtern(object, kind);
  if (!extern) throw new TypeError(`WebAssembly: the receiver is not a WebAssembly ${kind}`);
  return extern;
};

/** @type {(name: string, value: any) => number} */
const unsigned = (name, value) => {
  const number = Math.trunc(value) + 0;
  if (!(number >= 0 && number < 2 ** 32)) throw new TypeError(`WebAssembly: ${name} must be a number from 0 to 4294967295`);
  return number;
};

/** @type {(descriptor: any, mostInitial: number, mostMaximum: number) => { initial: number, maximum: number | undefined }} */
const limits = (descriptor, mostInitial, mostMaximum) => {
  const initial = unsigned("initial", descriptor?.initial);
  const maximum = descriptor.maximum === undefined ? undefined : unsigned("maximum", descriptor.maximum);
  if (initial > mostInitial) throw new RangeError(`WebAssembly: initial must be at most ${mostInitial}`);
  if (maximum !== undefined && (maximum < initial || maximum > mostMaximum)) throw new RangeError(`WebAssembly: maximum must be from ${initial} to ${mostMaximum}`);
  return { initial, maximum };
};

/** @type {(value: unknown, type: string) => unknown} */
const valueOrDefault = (value, type) => coerce(value !== undefined || type === "externref" ? value : type === "anyfunc" ? null : "0", type);

/** @type {(extern: Extern, index: number) => any} */
const read = ({ place, values, type }, index) => (place ? place.store.toJs(native.get(place.store.handle, place.id, index), type) : values[index]);

/** @type {(extern: Extern, index: number, value: unknown) => void} */
const write = ({ place, values, type }, index, value) => {
  if (place) place.store.run(() => native.set(place.store.handle, place.id, index, place.store.toWasm(value, type)));
  else values[index] = value;
};

/** @type {(extern: Extern) => number} */
const lengthOf = ({ place, values }) => (place ? native.length(place.store.handle, place.id) : values.length);

/**
 * Puts an object that has no place yet in a store.
 * @param {object} object
 * @param {InstanceType<typeof Store>} store
 */
function settle(object, store) {
  const extern = /** @type {Extern} */ (externs.get(object));
  const { kind, type, values, initial = 0, maximum, isMutable = false } = extern;
  let id;
  if (kind === "memory") id = native.addMemory(store.handle, initial, maximum);
  else if (kind === "table") id = native.addTable(store.handle, type, values.length, maximum);
  else id = native.addGlobal(store.handle, type, isMutable, store.toWasm(values[0], type));
  store.objects[id] = object;
  store.watch(id, kind === "table");
  Object.assign(extern, { place: { store, id }, values: [] });
  if (kind === "table") values.forEach((value, index) => value === null || write(extern, index, value));
  return { store, id };
}

/** @type {(memory: Memory) => Place} */
const placeOfMemory = (memory) => externOf(memory, "memory").place ?? settle(memory, new Store());

/** A transferred buffer would go on pointing at the memory's bytes after they have moved. */
const refuseTransfer = {
  value() {
    throw new TypeError("The buffer of a WebAssembly.Memory cannot be transferred");
  },
};

class Memory {
  /** @param {any} descriptor */
  constructor(descriptor) {
    const size = limits(descriptor, MOST_PAGES, MOST_PAGES);
    if (descriptor.shared) throw require("../internal/errors.js").unsupported("A shared WebAssembly.Memory", "there are no threads, so use a build of the module without them");
    externs.set(this, { kind: "memory", type: "", values: [], ...size });
  }

  get buffer() {
    const { store, id } = placeOfMemory(this);
    const buffer = native.buffer(store.handle, id);
    if (Object.hasOwn(buffer, "transfer")) return buffer;
    return Object.defineProperties(buffer, { transfer: refuseTransfer, transferToFixedLength: refuseTransfer, transferToImmutable: refuseTransfer });
  }

  /** @param {unknown} pages */
  grow(pages) {
    const { store, id } = placeOfMemory(this);
    const former = native.grow(store.handle, id, unsigned("the number of pages", pages), null);
    if (former === undefined) throw new RangeError("WebAssembly.Memory.grow(): Maximum memory size exceeded");
    return former;
  }
}

/** @type {(extern: Extern, given: unknown) => number} */
const indexIn = (extern, given) => {
  const index = unsigned("the index", given);
  if (index >= lengthOf(extern)) throw new RangeError(`WebAssembly.Table: the index ${index} is outside a table of ${lengthOf(extern)} elements`);
  return index;
};

class Table {
  /**
   * @param {any} descriptor
   * @param {unknown} [fill]
   */
  constructor(descriptor, fill) {
    const type = `${descriptor?.element}`;
    if (type !== "anyfunc" && type !== "externref") throw new TypeError('WebAssembly.Table(): element must be "anyfunc" or "externref"');
    const { initial, maximum } = limits(descriptor, MOST_ELEMENTS, 2 ** 32 - 1);
    const value = valueOrDefault(fill, type);
    externs.set(this, { kind: "table", type, values: Array.from({ length: initial }, () => value), maximum });
  }

  get length() {
    return lengthOf(externOf(this, "table"));
  }

  /** @param {unknown} index */
  get(index) {
    const extern = externOf(this, "table");
    return read(extern, indexIn(extern, index));
  }

  /**
   * @param {unknown} index
   * @param {unknown[]} value
   */
  set(index, ...value) {
    const extern = externOf(this, "table");
    write(extern, indexIn(extern, index), value.length > 0 ? coerce(value[0], extern.type) : valueOrDefault(undefined, extern.type));
  }

  /**
   * @param {unknown} count
   * @param {unknown} [fill]
   */
  grow(count, fill) {
    const extern = externOf(this, "table");
    const [delta, value] = [unsigned("the number of elements", count), valueOrDefault(fill, extern.type)];
    const { place, values, type, maximum = MOST_ELEMENTS } = extern;
    const former = lengthOf(extern);
    const fits = former + delta <= Math.min(maximum, MOST_ELEMENTS);
    if (!fits || (place && native.grow(place.store.handle, place.id, delta, place.store.toWasm(value, type)) === undefined)) {
      throw new RangeError(`WebAssembly.Table.grow(): failed to grow table by ${delta}`);
    }
    if (!place) for (let added = 0; added < delta; added++) values.push(value);
    return former;
  }
}

class Global {
  /**
   * @param {any} descriptor
   * @param {unknown} [value]
   */
  constructor(descriptor, value) {
    const [isMutable, type] = [Boolean(descriptor?.mutable), `${descriptor?.value}`];
    if (!VALUE_TYPES.includes(type)) throw new TypeError(`WebAssembly.Global(): value must be one of ${VALUE_TYPES.join(", ")}`);
    externs.set(this, { kind: "global", type, isMutable, values: [valueOrDefault(value, type)] });
  }

  get value() {
    return read(externOf(this, "global"), 0);
  }

  set value(value) {
    const extern = externOf(this, "global");
    if (!extern.isMutable) throw new TypeError("WebAssembly.Global: the global is immutable");
    write(extern, 0, coerce(value, extern.type));
  }

  valueOf() {
    return read(externOf(this, "global"), 0);
  }
}

/** @type {Record<string, Function>} */
const CLASSES = { memory: Memory, table: Table, global: Global };

/**
 * Returns the object for a memory, table or global that an instance exports.
 * @param {Place} place
 * @param {string} kind
 */
function objectAt(place, kind) {
  const { store, id } = place;
  if (store.objects[id]) return store.objects[id];
  const [inputs, [type]] = native.typeOf(store.handle, id);
  const object = Object.create(CLASSES[kind].prototype);
  externs.set(object, { kind, place, type, isMutable: inputs.length > 0, values: [] });
  store.watch(id, kind === "table");
  return (store.objects[id] = object);
}

module.exports = { Global, Memory, Table, findExtern, objectAt, settle };
