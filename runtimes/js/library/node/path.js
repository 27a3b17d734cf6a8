// Node's paths, from npm. Windows' load only when one of their functions is called.
"use strict";

const posix = require("path-browserify");

/** Node now adds the dot that an extension lacks. @param {any} parts */
const format = (parts) => posix.format(parts?.ext && parts.ext[0] !== "." ? { ...parts, ext: `.${parts.ext}` } : parts);

/** @type {any[]} */
const [path, win32] = [{ sep: "/", delimiter: ":" }, { sep: "\\", delimiter: ";" }];

for (const [name, work] of Object.entries({ ...posix, format, toNamespacedPath: posix._makeLong })) {
  if (typeof work !== "function") continue;
  path[name] = (/** @type {unknown[]} */ ...values) => {
    try {
      return work(...values);
    } catch (/** @type {any} */ error) {
      throw Object.assign(error, { code: "ERR_INVALID_ARG_TYPE" });
    }
  };
  win32[name] = (/** @type {unknown[]} */ ...values) => require("../internal/windows-paths.js")[name === "_makeLong" ? "toNamespacedPath" : name](...values);
}

for (const flavour of [path, win32]) {
  flavour.matchesGlob = (/** @type {string} */ file, /** @type {string} */ pattern) => require("../fs/glob.js").matcher(pattern, flavour === win32)(flavour.normalize(file));
}

Object.assign(win32, { posix: path, win32 });
module.exports = Object.assign(path, { posix: path, win32 });
