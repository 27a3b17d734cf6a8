// The vm module, which runs scripts in the function's own realm or in others. As in Node, it is no security boundary.
"use strict";

const { coded, integer, unsupported, wrongType } = require("../internal/errors.js");

const { evaluator, withTimeout } = require("../internal/native.js").group("vm");

const evaluate = evaluator();

const constants = Object.freeze({
  __proto__: null,
  USE_MAIN_CONTEXT_DEFAULT_LOADER: Symbol("vm_dynamic_import_main_context_default"),
  DONT_CONTEXTIFY: Symbol("vm_context_no_contextify"),
});

/** @type {WeakMap<object, import("../vm/context.js")>} */
const contexts = new WeakMap();

/** @param {unknown} object */
function contextOf(object, name = "object") {
  if (typeof object !== "object" || object === null) throw wrongType(name, "of type object", object);
  return contexts.get(object);
}

/** @param {unknown} object */
function checkedContext(object, name = "contextifiedObject") {
  const context = contextOf(object, name);
  if (!context) throw wrongType(name, "an vm.Context", object);
  return context;
}

/**
 * @param {any} options
 * @returns {Record<string, any>}
 */
function checkedOptions(options = {}) {
  if (typeof options !== "object" || options === null) throw wrongType("options", "of type object", options);
  return options;
}

/** @param {unknown} options a filename will do */
const withFilename = (options) => (typeof options === "string" ? { filename: options } : checkedOptions(options));

/** @param {unknown} object */
const isContext = (object) => contextOf(object) !== undefined;

/** @param {any} [object] @param {unknown} [options] */
function createContext(object = {}, options = undefined) {
  const isPlain = object === constants.DONT_CONTEXTIFY;
  if (!isPlain && isContext(object)) return object;
  const { codeGeneration, microtaskMode } = checkedOptions(options);
  if (codeGeneration?.strings === false) throw unsupported("A context without code generation", "leave out the option codeGeneration");
  if (microtaskMode !== undefined) throw unsupported("A context with its own microtasks", "leave out the option microtaskMode");
  const context = new (require("../vm/context.js"))(isPlain ? undefined : object);
  contexts.set(context.object, context);
  return context.object;
}

/**
 * Checks the options of a script, and pads its code so that positions in stack traces have the offsets.
 * @param {string} code
 * @param {Record<string, any>} options
 */
function sourceOf(code, { filename = "evalmachine.<anonymous>", lineOffset = 0, columnOffset = 0, importModuleDynamically }) {
  if (typeof filename !== "string") throw wrongType("options.filename", "of type string", filename);
  if (typeof importModuleDynamically === "function" && /\bimport\s*\(/.test(code)) throw unsupported("The option importModuleDynamically", "give the script a function that imports");
  /** @type {(name: string, offset: unknown, filler: string) => string} */
  const padding = (name, offset, filler) => filler.repeat(Math.min(Math.max(integer(`options.${name}`, offset, -(2 ** 31)), 0), 1e6));
  return { code: padding("lineOffset", lineOffset, "\n") + padding("columnOffset", columnOffset, " ") + code.replace(/^#!/, "//"), filename };
}

/** @typedef {ReturnType<typeof sourceOf>} Source */

/**
 * @param {Source} source
 * @param {import("../vm/context.js") | undefined} context
 * @param {unknown} options
 */
function run({ code, filename }, context, options) {
  const { timeout } = checkedOptions(options);
  const work = () => (context ? context.run(code, filename) : evaluate(code, filename, false));
  return timeout === undefined ? work() : withTimeout(integer("options.timeout", timeout, 1, 2 ** 32 - 1), work);
}

/** @param {unknown} object @param {any} options */
const newContext = (object, options) => checkedContext(createContext(object, { codeGeneration: options?.contextCodeGeneration, microtaskMode: options?.microtaskMode }));

class Script {
  #source;

  /** @param {unknown} code @param {unknown} [options] */
  constructor(code, options = undefined) {
    const settings = withFilename(options);
    this.#source = sourceOf(`${code}`, settings);
    evaluate(this.#source.code, this.#source.filename, true);
    this.sourceMapURL = [...this.#source.code.matchAll(/\/\/[#@] sourceMappingURL=(\S+)/g)].at(-1)?.[1];
    // Compiled code is not kept, so no cache is ever used.
    if (settings.cachedData !== undefined) this.cachedDataRejected = true;
    if (settings.produceCachedData) this.cachedDataProduced = false;
  }

  /** @param {unknown} [options] */
  runInThisContext(options) {
    return run(this.#source, undefined, options);
  }

  /** @param {unknown} object @param {unknown} [options] */
  runInContext(object, options) {
    return run(this.#source, checkedContext(object), options);
  }

  /** @param {unknown} [object] @param {unknown} [options] */
  runInNewContext(object, options) {
    return run(this.#source, newContext(object, options), options);
  }

  createCachedData() {
    return require("./buffer.js").Buffer.alloc(0);
  }
}

/**
 * @param {unknown} code
 * @param {import("../vm/context.js") | undefined} context
 * @param {unknown} options
 */
const runOnce = (code, context, options) => run(sourceOf(`${code}`, withFilename(options)), context, withFilename(options));

/** @param {unknown} code @param {unknown} [parameters] @param {unknown} [options] */
function compileFunction(code, parameters = [], options = undefined) {
  if (typeof code !== "string") throw wrongType("code", "of type string", code);
  if (!Array.isArray(parameters) || parameters.some((name) => typeof name !== "string")) throw wrongType("params", "an array of strings", parameters);
  const { parsingContext, contextExtensions = [], filename = "", ...settings } = checkedOptions(options);
  if (!Array.isArray(contextExtensions)) throw wrongType("options.contextExtensions", "an instance of Array", contextExtensions);
  if (parameters.some((name) => !/^[\p{ID_Continue}$]+$/u.test(name))) throw coded(TypeError, "ERR_INVALID_ARG_VALUE", "Each parameter must be an identifier");
  const body = sourceOf(code, { ...settings, filename });
  // The body starts on the first line, so that stack traces have its own line numbers.
  const scopes = contextExtensions.map((_, index) => `with (this[${index}]) `).join("");
  const wrapper = { code: `(function () { ${scopes}return (function (${parameters.join(", ")}) {${body.code}\n}); })`, filename };
  return run(wrapper, parsingContext === undefined ? undefined : checkedContext(parsingContext, "options.parsingContext"), undefined).call(contextExtensions);
}

module.exports = {
  Script,
  compileFunction,
  constants,
  createContext,
  /** @type {(code: unknown, options?: unknown) => Script} */
  createScript: (code, options) => new Script(code, options),
  isContext,
  /** @type {(code: unknown, object: unknown, options?: unknown) => unknown} */
  runInContext: (code, object, options) => runOnce(code, checkedContext(object), options),
  /** @type {(code: unknown, object?: unknown, options?: unknown) => unknown} */
  runInNewContext: (code, object, options) => runOnce(code, newContext(object, options), options),
  /** @type {(code: unknown, options?: unknown) => unknown} */
  runInThisContext: (code, options) => runOnce(code, undefined, options),
};
