// The global `WebAssembly`.
"use strict";

const { coded } = require("../internal/errors.js");
const { CompileError, LinkError, RuntimeError } = require("./errors.js");
const { Global, Memory, Table } = require("./externs.js");
const { Instance } = require("./instance.js");
const { Module, isModule, validate } = require("./module.js");

/** @param {unknown} source */
async function compile(source) {
  return new Module(source);
}

/**
 * @param {unknown} source
 * @param {unknown} [imports]
 */
async function instantiate(source, imports) {
  if (isModule(source)) return new Instance(source, imports);
  const module = await compile(source);
  return { module, instance: new Instance(module, imports) };
}

/** @param {unknown} source */
async function compileStreaming(source) {
  const response = await source;
  if (!(response instanceof Response)) throw require("../internal/errors.js").wrongType("source", "an instance of Response or a Promise of one", response);
  const refuse = (/** @type {string} */ why) => coded(TypeError, "ERR_WEBASSEMBLY_RESPONSE", `WebAssembly response ${why}`);
  const type = response.headers.get("content-type");
  if (type !== "application/wasm") throw refuse(`has unsupported MIME type '${type}'`);
  if (!response.ok) throw refuse(`has status code ${response.status}`);
  if (response.bodyUsed) throw refuse("body has already been used");
  return new Module(await response.arrayBuffer());
}

/**
 * @param {unknown} source
 * @param {unknown} [imports]
 */
async function instantiateStreaming(source, imports) {
  const module = await compileStreaming(source);
  return { module, instance: new Instance(module, imports) };
}

/** @type {(object: object, value: string) => void} */
const tag = (object, value) => void Object.defineProperty(object, Symbol.toStringTag, { value, configurable: true });

const namespace = { compile, validate, instantiate, compileStreaming, instantiateStreaming };
tag(namespace, "WebAssembly");
for (const [name, value] of Object.entries({ Module, Instance, Table, Memory, Global, CompileError, LinkError, RuntimeError })) {
  Object.defineProperty(namespace, name, { value, writable: true, configurable: true });
  if (!name.endsWith("Error")) tag(value.prototype, `WebAssembly.${name}`);
}

module.exports = namespace;
