// `WebAssembly.Module`.
"use strict";

const { isBinary, view } = require("../internal/bytes.js");
const native = require("../internal/native.js").group("wasm");
const binary = require("./binary.js");
const { CompileError } = require("./errors.js");

/**
 * @typedef {object} Code
 * @property {import("../internal/native.js").WasmModule} compiled
 * @property {Uint8Array} bytes What was compiled.
 * @property {import("./binary.js").Export[]} exports
 * @property {import("./binary.js").Export[]} hiddenExports See `exposeReferences`.
 */

/** @type {WeakMap<object, Code>} */
const codes = new WeakMap();

/** @param {unknown} source */
function bytesOf(source) {
  if (!isBinary(source)) throw new TypeError("WebAssembly: the first argument must be an ArrayBuffer or a typed array that holds a module");
  return view(source);
}

/** @param {Uint8Array} bytes */
function compile(bytes) {
  try {
    return native.compile(bytes);
  } catch (error) {
    const { message } = /** @type {Error} */ (error);
    const isFeature = /SIMD|threads|exceptions|memory64|gc (?:feature|proposal)|function references|0xfd/i.test(message);
    const fix = "; Scission's nodejs environment has no SIMD, threads, exceptions, GC or 64-bit memory, so use a build of the module without them";
    throw new CompileError(`WebAssembly.Module(): ${message}${isFeature ? fix : ""}`);
  }
}

/** @param {any} module */
function codeOf(module) {
  const code = codes.get(module);
  if (!code) throw new TypeError("WebAssembly: the first argument must be a WebAssembly.Module");
  return code;
}

class Module {
  /** @param {unknown} source */
  constructor(source) {
    const bytes = bytesOf(source).slice();
    const [compiled, exports, exposed] = [compile(bytes), binary.exportsOf(bytes), binary.exposeReferences(bytes)];
    codes.set(this, { compiled: exposed ? compile(exposed.bytes) : compiled, bytes: exposed?.bytes ?? bytes, exports, hiddenExports: exposed?.added ?? [] });
  }

  /** @param {unknown} module */
  static imports(module) {
    return binary.importsOf(codeOf(module).bytes);
  }

  /** @param {unknown} module */
  static exports(module) {
    return codeOf(module).exports.map(({ name, kind }) => ({ name, kind }));
  }

  /**
   * @param {unknown} module
   * @param {unknown} name
   */
  static customSections(module, name) {
    if (name === undefined) throw new TypeError("WebAssembly.Module.customSections(): the name of the section is required");
    return binary.customSections(codeOf(module).bytes, `${name}`);
  }
}

/** @type {(source: unknown) => boolean} */
const validate = (source) => native.validate(bytesOf(source));

module.exports = { Module, codeOf, isModule: (/** @type {any} */ value) => codes.has(value), validate };
