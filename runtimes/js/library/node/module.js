// `createRequire`, and the names of Node's modules.
"use strict";

const native = require("../internal/native.js");

/** @type {readonly string[]} */
const builtinModules = require("unenv/node/module").builtinModules;
const ROOT = /^\/userfunc\/deployarchive\//;

/** @param {string | URL} file */
function createRequire(file) {
  const path = String(file).startsWith("file:") ? decodeURIComponent(new URL(file).pathname) : String(file);
  return native.requireFor(ROOT.test(path) ? path.replace(ROOT, "").replace(/\/$/, "/index.js") : "");
}

/** @param {string} name */
const isBuiltin = (name) => builtinModules.includes(String(name).replace(/^node:/, "")) || /^node:(?:sea|sqlite|test|test\/reporters)$/.test(name);

// Node finds source maps only if it is started with a flag.
module.exports = { builtinModules, createRequire, findSourceMap: () => undefined, isBuiltin };
