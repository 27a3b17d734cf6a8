// A context: a realm of its own, whose globals are the properties of the caller's object.
//
// The engine cannot intercept a global's every use. So the object is the prototype of the realm's global object, and each
// of its properties has an accessor there. What a script adds in another way is moved to the object after the run.
"use strict";

const { createRealm } = require("../internal/native.js").group("vm");

const CONSOLE_METHODS = "assert clear count countReset debug dir dirxml error group groupCollapsed groupEnd info log table time timeEnd timeLog trace warn".split(" ");
/** The engine has these globals, but Node's contexts do not. */
const EXTRA_GLOBALS = ["DOMException", "InternalError", "atob", "btoa", "performance", "queueMicrotask"];
const LOCALIZED = ["Array", "BigInt", "Date", "Number", "String"];
/** Finds every name that is assigned to, unless it is a property of something other than the global object. */
const ASSIGNED_NAME = /(?:\b(?:globalThis|this)\.|(?<![.\w$]))([a-z_$][\w$]*)\s*=(?![=>])/gi;

/** A realm in which only declarations are run. @type {any} */
let scratch;

/**
 * Returns the names that a script declares with `var` or `function`.
 * @param {string} code
 * @returns {string[]}
 */
function declaredNames(code) {
  if (!/\bvar\b/.test(code)) return [];
  if (!scratch) {
    scratch = createRealm()("({ global: globalThis, evaluate: eval })", "", false);
    for (const name of EXTRA_GLOBALS) delete scratch.global[name];
  }
  const { global, evaluate } = scratch;
  try {
    evaluate(`throw 0;${code.replace(/^#!/, "//")}`);
  } catch {
    // The declarations have been made by now.
  }
  return Object.keys(global).filter((name) => Reflect.deleteProperty(global, name));
}

/**
 * Gives a realm what the library has added to, or corrected in, the language's own globals.
 * @param {any} global
 */
function furnish(global) {
  for (const name of EXTRA_GLOBALS) delete global[name];
  global.Math.random = Math.random;
  global.Error.prepareStackTrace = Error.prepareStackTrace;
  for (const name of LOCALIZED) {
    const { prototype } = Reflect.get(globalThis, name);
    for (const method of Object.getOwnPropertyNames(prototype)) if (/locale/i.test(method)) global[name].prototype[method] = prototype[method];
  }
  /** @type {Record<string, () => unknown>} */
  const extras = {
    // As in Node, a context's own console prints nothing.
    console: () => Object.fromEntries(CONSOLE_METHODS.map((method) => [method, () => {}])),
    Atomics: () => Reflect.get(globalThis, "Atomics"),
    Intl: () => Reflect.get(globalThis, "Intl"),
    WebAssembly: () => Reflect.get(globalThis, "WebAssembly"),
  };
  require("../internal/lazy-members.js")(global, extras);
  for (const name of Object.keys(extras)) Object.defineProperty(global, name, { enumerable: false });
}

class Context {
  #evaluate = createRealm();
  #global = this.#evaluate("globalThis", "", false);
  #object;
  /** The keys that have an accessor, and whether a script declared each. @type {Map<string | symbol, boolean>} */
  #linked = new Map();
  /** The globals that cannot have one, such as declared functions, with the value that both sides last had. @type {Map<string | symbol, unknown>} */
  #mirrored = new Map();
  /** @type {Set<string | symbol>} */
  #builtIn;
  /** The global object's prototype between runs. It has setters for the globals that a script's callbacks might add. */
  #expected;
  /** The script that last ran, whose names are known. */
  #lastCode = "";

  /** @param {any} [object] without one, the realm's global object is used directly */
  constructor(object) {
    furnish(this.#global);
    this.#builtIn = new Set(Reflect.ownKeys(this.#global));
    this.#object = object ?? this.#global;
    this.#expected = Object.create(this.#object);
  }

  get object() {
    return this.#object;
  }

  /**
   * @param {string} code
   * @param {string} filename
   */
  run(code, filename) {
    if (this.#object === this.#global) return this.#evaluate(code, filename, false);
    this.#importGlobals();
    if (code !== this.#lastCode) this.#prepareFor((this.#lastCode = code));
    Reflect.setPrototypeOf(this.#global, this.#object);
    try {
      return this.#evaluate(code, filename, false);
    } finally {
      Reflect.setPrototypeOf(this.#global, this.#expected);
      this.#exportGlobals();
    }
  }

  /** @param {string} code */
  #prepareFor(code) {
    for (const name of declaredNames(code)) if (!Object.hasOwn(this.#global, name)) this.#link(name, true);
    if (!/=>|function|async|\)\s*\{/.test(code)) return;
    for (const [, name] of code.matchAll(ASSIGNED_NAME)) {
      if (!Object.hasOwn(this.#expected, name)) Object.defineProperty(this.#expected, name, this.#accessorOf(name));
    }
  }

  /** @param {string | symbol} key */
  #accessorOf(key) {
    const [object, global] = [this.#object, this.#global];
    /** The object stands for the global object, as in `object.window = object`. @param {unknown} value */
    const inside = (value) => (value === object ? global : value);
    return { get: () => inside(object[key]), set: Reflect.set.bind(undefined, object, key), configurable: true };
  }

  /** @param {string | symbol} key @param {boolean} isDeclared */
  #link(key, isDeclared) {
    const enumerable = isDeclared || Object.prototype.propertyIsEnumerable.call(this.#object, key);
    if (Reflect.defineProperty(this.#global, key, { ...this.#accessorOf(key), enumerable })) this.#linked.set(key, isDeclared);
    this.#builtIn.delete(key);
  }

  #importGlobals() {
    this.#exportGlobals();
    for (const [key, isDeclared] of this.#linked) {
      if (isDeclared || key in this.#object) continue;
      this.#linked.delete(key);
      delete this.#global[key];
    }
    for (const key of Reflect.ownKeys(this.#object)) {
      if (this.#mirrored.has(key)) {
        Reflect.set(this.#global, key, this.#object[key]);
        this.#mirrored.set(key, this.#global[key]);
      } else if (!this.#linked.has(key)) this.#link(key, false);
    }
  }

  #exportGlobals() {
    for (const key of this.#linked.keys()) {
      if (Object.hasOwn(this.#global, key)) continue;
      this.#linked.delete(key);
      Reflect.deleteProperty(this.#object, key);
    }
    for (const key of Reflect.ownKeys(this.#global)) {
      const descriptor = !this.#builtIn.has(key) && Object.getOwnPropertyDescriptor(this.#global, key);
      if (!descriptor || (this.#linked.has(key) && descriptor.get)) continue;
      if (this.#mirrored.has(key) && Object.is(this.#mirrored.get(key), descriptor.value)) continue;
      if (descriptor.writable && descriptor.enumerable) Reflect.set(this.#object, key, descriptor.value);
      else Reflect.defineProperty(this.#object, key, descriptor);
      this.#linked.delete(key);
      if (descriptor.configurable) this.#link(key, false);
      else this.#mirrored.set(key, descriptor.value);
    }
  }
}

module.exports = Context;
