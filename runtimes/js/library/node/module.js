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
const isBuiltin = (name) => builtinModules.includes(name.replace(/^node:/, ""));

module.exports = { builtinModules, createRequire, isBuiltin };
