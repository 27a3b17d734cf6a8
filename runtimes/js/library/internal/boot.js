// The first code that every instance runs: `require`, stack traces, and the hooks that Rust calls. Every function pays
// to load this file, so everything else loads on first use.
"use strict";

const ROOT = "/userfunc/deployarchive";

/** @typedef {{ id: string, exports: any, filename?: string, loaded?: boolean, require?: any }} Module */

/** @param {typeof import("./native.js")} native */
module.exports = (native) => {
  /** @type {Record<string, Module>} */
  const library = { "internal:native": { id: "internal:native", exports: native } };
  /** @type {Record<string, Module>} */
  const cache = Object.create(null);

  const loadHooks = () => loadLibrary("node:module");
  /** Makes `module.require`, which also works when it is called apart from its module. @param {unknown} owner */
  const requireOf = (owner) =>
    /** @this {unknown} @param {string} specifier */
    function (specifier) {
      return loadHooks()._load(specifier, this ?? owner);
    };
  /** Every module's prototype. node:module adds the other methods. */
  const prototype = {
    /** @returns {Function} */
    get require() {
      return requireOf(this);
    },
    set require(value) {
      Object.defineProperty(this, "require", { value, writable: true, configurable: true });
    },
    get constructor() {
      return loadHooks();
    },
    /** @returns {string[]} */
    get paths() {
      return (this.paths = loadHooks()._nodeModulePaths(Reflect.get(this, "path")));
    },
    set paths(value) {
      Object.defineProperty(this, "paths", { value, enumerable: true, writable: true, configurable: true });
    },
  };

  /** The loader is the main module, so `require.main === module` is false in every module of the package, until `runAsMain`. */
  const main = { __proto__: prototype, id: ".", filename: `${ROOT}/index.js`, path: ROOT, exports: {}, children: [] };
  /** The module that is to run next as the main one. @type {string | undefined} */
  let mainId;

  /** @param {string} id */
  function loadLibrary(id) {
    if (library[id]) return library[id].exports;
    const wrapper = native.library(id);
    const module = (library[id] = { id, exports: {} });
    try {
      wrapper(module.exports, loadLibrary, module);
    } catch (error) {
      delete library[id];
      throw error;
    }
    return module.exports;
  }

  /** @param {string} id @param {object} parent */
  function load(id, parent = main) {
    if (id.startsWith("node:")) return loadLibrary(id);
    const filename = `${ROOT}/${id}`;
    if (cache[filename]) return cache[filename].exports;
    const wrapper = native.wrapper(id);
    const directory = filename.slice(0, filename.lastIndexOf("/"));
    let module = { __proto__: prototype, id: filename, filename, path: directory, exports: {}, loaded: false, parent, children: [] };
    if (id === mainId) module = Object.assign(main, module, { id: ".", parent: null });
    const require = native.requireFor(id, (cache[filename] = module));
    try {
      wrapper.call(module.exports, module.exports, require, module, filename, directory);
    } catch (error) {
      delete cache[filename];
      throw error;
    }
    module.loaded = true;
    return module.exports;
  }

  const extensions = {
    get: () => loadHooks()._extensions,
    /** @param {unknown} value */
    set(value) {
      Object.defineProperty(this, "extensions", { value, writable: true });
    },
    configurable: true,
  };
  native.requireFor = (importer, module = main) => {
    // Only node:module lets code hook the loader, and only it reads files outside the package.
    /** @type {any} */
    const require = (/** @type {string} */ specifier) => (library["node:module"] || specifier[0] === "/" ? module.require(specifier) : load(native.resolve(importer, specifier), module));
    require.resolve = (/** @type {string} */ specifier, /** @type {unknown} */ options) => loadHooks()._resolveFilename(specifier, module, false, options);
    require.resolve.paths = (/** @type {string} */ specifier) => loadHooks()._resolveLookupPaths(specifier, module);
    require.cache = cache;
    require.main = main;
    return Object.defineProperty(require, "extensions", extensions);
  };
  native.loader = { cache, load, prototype };

  // Packages that read frames expect all of V8's methods on them.
  Error.prepareStackTrace = (_, frames) => frames;
  const [no, none] = [() => false, () => null];
  const frameMethods = Object.getPrototypeOf(new Error().stack?.[0]);
  const { getFileName, getLineNumber, getColumnNumber } = frameMethods;
  /** The module's id, and the line and column in the user's source. The library's own frames have none. @type {(frame: unknown) => [string, number, number] | undefined} */
  const placeOf = (frame) => {
    const [file, line] = [getFileName.call(frame), getLineNumber.call(frame)];
    return file && line >= 1 ? [file, ...native.sourcePlace(file, line, Math.max(getColumnNumber.call(frame) ?? 1, 1))] : undefined;
  };
  Object.assign(frameMethods, { isEval: no, isAsync: no, isToplevel: no, isPromiseAll: no, getThis: none, getTypeName: none, getMethodName: none, getEvalOrigin: none });
  for (const name of ["getFileName", "getScriptNameOrSourceURL", "getLineNumber", "getColumnNumber", "toString"]) {
    frameMethods[name] = function () {
      return loadLibrary("internal:call-sites")[name](placeOf(this), this);
    };
  }

  // Format traces as V8 does, with positions in the user's source. The library's own frames have no file.
  /** @type {typeof Error.prepareStackTrace} */
  const formatTrace = (error, frames) => {
    let trace = Error.prototype.toString.call(error);
    for (const frame of frames) {
      const [place, name] = [placeOf(frame)?.join(":"), frame.getFunctionName()];
      if (place) trace += name ? `\n    at ${name} (${place})` : `\n    at ${place}`;
    }
    return trace;
  };
  // Code that clears the hook expects V8's format again, and not the engine's.
  const hook = Object.getOwnPropertyDescriptor(Error, "prepareStackTrace");
  Object.defineProperty(Error, "prepareStackTrace", { set(format) { hook?.set?.call(Error, format ?? formatTrace); } }).prepareStackTrace = formatTrace;

  // A group's functions are made once, however often it is asked for.
  /** @type {Record<string, any>} */
  const groups = {};
  const makeGroup = native.group;
  native.group = (name) => (groups[name] ??= makeGroup(name));

  loadLibrary("internal:globals");
  /** @type {typeof import("./contract.js")} */
  const contract = loadLibrary("internal:contract");

  return {
    require: load,
    library: loadLibrary,
    /** Prepares for a file to run again, as under `node FILE`. */
    runAsMain(/** @type {string} */ id) {
      mainId = id;
      contract.expectServer();
      delete cache[(process.argv[1] = main.filename = `${ROOT}/${id}`)];
    },
    /** The wrapper of a module that is already a value: JSON, or an ES module's namespace. */
    wrapValue: (/** @type {any} */ value) => (/** @type {any} */ _, /** @type {any} */ __, /** @type {Module} */ module) => {
      module.exports = value;
    },
    ...contract,
  };
};
