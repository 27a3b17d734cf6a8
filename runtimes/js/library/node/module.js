// The CommonJS loader's class. Once this has loaded, every `require` goes through the methods that packages patch.
"use strict";

const native = require("../internal/native.js");

const { cache, load, prototype } = native.loader;
/** @type {readonly string[]} */
const builtinModules = require("unenv/node/module").builtinModules;
const ROOT = "/userfunc/deployarchive/";
const SCRIPT = /^\.[cm]?[jt]sx?$/;

const errors = () => require("../internal/errors.js");
const fs = () => require("./fs.js");
const paths = () => require("./path.js");

/** @param {string} name */
const isBuiltin = (name) => builtinModules.includes(String(name).replace(/^node:/, "")) || /^node:(?:sea|sqlite|test|test\/reporters)$/.test(name);
/** @param {string} request */
const isPath = (request) => /^\.{0,2}\/|^\.\.?$/.test(request);
/** The engine's name for a file of the package, and an empty string for any other. @param {string | undefined} filename */
const idOf = (filename) => (filename?.startsWith(ROOT) ? filename.slice(ROOT.length) : "");
/** @param {string} filename */
const directoryOf = (filename) => filename.slice(0, filename.lastIndexOf("/")) || "/";

/** @this {any} @param {any} [parent] */
function construct(id = "", parent = undefined) {
  Object.assign(this, { id, path: directoryOf(id), exports: {}, filename: null, loaded: false, parent, children: [], paths: [] });
}
/** @type {any} */
const Module = Object.defineProperty(construct, "name", { value: "Module" });
Module.prototype = Object.defineProperty(prototype, "constructor", { value: Module, writable: true, enumerable: false });

/** Finds a file in /tmp, a volume, a secret or a config map, where the engine does not look. @param {string} path */
function findOutside(path) {
  const endings = Object.keys(Module._extensions);
  const isFile = (/** @type {string} */ file) => fs().existsSync(file) && fs().statSync(file).isFile();
  const asFile = (/** @type {string} */ stem) => ["", ...endings].map((ending) => stem + ending).find(isFile);
  const asMain = () => {
    const main = isFile(`${path}/package.json`) && JSON.parse(fs().readFileSync(`${path}/package.json`, "utf8")).main;
    return main ? (asFile(paths().resolve(path, main)) ?? asFile(paths().resolve(path, main, "index"))) : undefined;
  };
  return asFile(path) ?? asMain() ?? asFile(`${path}/index`);
}

/** @param {string} request @param {string} importer */
function resolveFrom(request, importer) {
  if (isPath(request) && !idOf(request[0] === "/" ? request : importer)) {
    const path = paths().resolve(directoryOf(importer), request);
    const found = idOf(path) ? undefined : findOutside(path);
    if (found) return found;
    if (idOf(path)) request = path;
  }
  const id = native.resolve(idOf(importer), request);
  return !id.startsWith("node:") ? ROOT + id : isBuiltin(request) ? request : id;
}

/** @type {Record<string, (module: any, filename: string) => void>} */
const LOADERS = {
  ".js": (module, filename) => module._compile(fs().readFileSync(filename, "utf8"), filename),
  ".json": (module, filename) => void (module.exports = JSON.parse(fs().readFileSync(filename, "utf8").replace(/^\uFEFF/, ""))),
  ".node"() {
    throw errors().unsupported("A native addon", "use a package that is written in JavaScript or WebAssembly");
  },
};

/** The longest ending of the file's name that has a loader. @param {string} filename */
function extensionOf(filename) {
  const name = filename.slice(filename.lastIndexOf("/") + 1);
  for (let dot = name.indexOf(".", 1); dot > 0; dot = name.indexOf(".", dot + 1)) if (Module._extensions[name.slice(dot)]) return name.slice(dot);
  return ".js";
}

/** Whether the engine runs this file, from the builder's bytecode where there is any. @param {string} filename */
function isLeftToEngine(filename) {
  if (!idOf(filename)) return false;
  const extension = extensionOf(filename);
  if (Module._extensions[extension] === LOADERS[extension] && prototype._compile === compile) return true;
  if (!SCRIPT.test(filename.slice(filename.lastIndexOf(".")))) return false;
  errors().warnOnce("A hook that transforms scripts as they are required", "is not called, because the package's scripts are compiled when it is built");
  return true;
}

/** @this {any} @param {string} source @param {string} filename */
function compile(source, filename) {
  const wrapper = native.group("vm").evaluator()(Module.wrap(source.replace(/^\uFEFF?#!/, "//")), filename, false);
  this.filename ??= filename;
  return wrapper.call(this.exports, this.exports, native.requireFor(idOf(filename), this), this, filename, directoryOf(filename));
}

Object.assign(prototype, {
  _compile: compile,
  /** @this {any} @param {string} filename */
  load(filename) {
    Object.assign(this, { filename, paths: Module._nodeModulePaths(directoryOf(filename)) });
    Module._extensions[extensionOf(filename)](this, filename);
    this.loaded = true;
  },
});
for (const name of Object.keys(prototype)) Object.defineProperty(prototype, name, { enumerable: false });

module.exports = Object.assign(Module, {
  Module,
  builtinModules,
  globalPaths: [],
  isBuiltin,
  wrapper: ["(function (exports, require, module, __filename, __dirname) { ", "\n});"],
  wrap: (/** @type {string} */ source) => Module.wrapper[0] + source + Module.wrapper[1],
  // Node finds source maps only if it is started with a flag.
  findSourceMap: () => undefined,
  /** @param {string | URL} file */
  createRequire(file) {
    const path = String(file).startsWith("file:") ? decodeURIComponent(new URL(file).pathname) : String(file);
    const filename = path.replace(/\/$/, "/index.js");
    return native.requireFor(idOf(filename), Object.assign(new Module(filename), { filename }));
  },
  _cache: cache,
  _pathCache: Object.create(null),
  _extensions: Object.assign(Object.create(null), LOADERS),
  /** @param {string} directory */
  _nodeModulePaths(directory) {
    const parts = paths().resolve(directory).replace(/\/$/, "").split("/");
    return parts.flatMap((/** @type {string} */ part, /** @type {number} */ index) => (part === "node_modules" ? [] : [`${parts.slice(0, index + 1).join("/")}/node_modules`])).reverse();
  },
  /** @param {string} request @param {any} parent */
  _resolveLookupPaths(request, parent) {
    const directory = directoryOf(parent?.filename ?? ROOT);
    return isBuiltin(request) ? null : isPath(request) ? [directory] : Module._nodeModulePaths(directory);
  },
  /** @param {string} request @param {any} parent @param {boolean} [_isMain] @param {{ paths?: string[] }} [options] */
  _resolveFilename(request, parent, _isMain, options) {
    if (typeof request !== "string") throw errors().wrongType("id", "of type string", request);
    let failure;
    for (const importer of options?.paths?.map((directory) => paths().resolve(directory, "index.js")) ?? [parent?.filename ?? ROOT]) {
      try {
        return resolveFrom(request, importer);
      } catch (error) {
        failure = error;
      }
    }
    throw failure ?? errors().coded(Error, "MODULE_NOT_FOUND", `Cannot find module '${request}'`);
  },
  /** @param {string} request @param {any} parent */
  _load(request, parent) {
    const filename = Module._resolveFilename(request, parent, false);
    if (cache[filename]) return cache[filename].exports;
    if (filename[0] !== "/") return load(filename.replace(/^(?:node:)?/, "node:"));
    if (isLeftToEngine(filename)) return load(idOf(filename), parent);
    const loading = (cache[filename] = new Module(filename, parent));
    try {
      loading.load(filename);
    } catch (error) {
      delete cache[filename];
      throw error;
    }
    return loading.exports;
  },
});
