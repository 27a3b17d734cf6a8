// Reads from a valid module's bytes what the interpreter does not tell: the order of imports and exports, and custom sections.
"use strict";

const { concat, decode, encode } = require("../internal/bytes.js");

const HEADER_BYTES = 8;
const SECTION = { custom: 0, import: 2, table: 4, memory: 5, global: 6, export: 7 };
const KINDS = ["function", "table", "memory", "global"];
const EXTERNREF = 0x6f;

/** @typedef {{ module: string, name: string, kind: string }} Import */
/** @typedef {{ name: string, kind: string, index: number }} Export */
/** @typedef {{ id: number, start: number, end: number, content: Uint8Array }} Section */

class Reader {
  offset = 0;

  /** @param {Uint8Array} bytes */
  constructor(bytes) {
    this.bytes = bytes;
  }

  /** Reads an unsigned LEB128 number. Kinds, types and flags are such numbers too, of one byte. */
  number() {
    let value = 0;
    for (let scale = 1; ; scale *= 128) {
      const byte = this.bytes[this.offset++];
      value += (byte & 127) * scale;
      if (!(byte & 128)) return value;
    }
  }

  block() {
    const length = this.number();
    return this.bytes.subarray(this.offset, (this.offset += length));
  }

  name() {
    return decode(this.block(), "utf8");
  }

  skipLimits() {
    const hasMaximum = this.number() & 1;
    this.number();
    if (hasMaximum) this.number();
  }
}

/** @param {Uint8Array} bytes */
function sections(bytes) {
  const reader = new Reader(bytes);
  /** @type {Section[]} */
  const found = [];
  for (reader.offset = HEADER_BYTES; reader.offset < bytes.length; ) found.push({ start: reader.offset, id: reader.number(), content: reader.block(), end: reader.offset });
  return found;
}

/** @type {(bytes: Uint8Array, id: number) => Section | undefined} */
const section = (bytes, id) => sections(bytes).find((one) => one.id === id);

/** @type {<T>(bytes: Uint8Array, id: number, read: (reader: Reader) => T) => T[]} */
const entries = (bytes, id, read) => {
  const reader = new Reader(section(bytes, id)?.content ?? Uint8Array.of(0));
  return Array.from({ length: reader.number() }, () => read(reader));
};

/** @type {(bytes: Uint8Array) => Import[]} */
const importsOf = (bytes) =>
  entries(bytes, SECTION.import, (reader) => {
    const found = { module: reader.name(), name: reader.name(), kind: KINDS[reader.number()] };
    if (found.kind !== "memory") reader.number();
    if (found.kind === "global") reader.number();
    else if (found.kind !== "function") reader.skipLimits();
    return found;
  });

/** @type {(bytes: Uint8Array) => Export[]} */
const exportsOf = (bytes) => entries(bytes, SECTION.export, (reader) => ({ name: reader.name(), kind: KINDS[reader.number()], index: reader.number() }));

/** @type {(bytes: Uint8Array, name: string) => ArrayBuffer[]} */
const customSections = (bytes, name) =>
  sections(bytes).flatMap(({ id, content }) => {
    const reader = new Reader(content);
    return id === SECTION.custom && reader.name() === name ? [content.slice(reader.offset).buffer] : [];
  });

/** @type {(value: number) => number[]} */
const toLeb128 = (value) => (value < 128 ? [value] : [(value & 127) | 128, ...toLeb128(value >>> 7)]);

/**
 * If the module may be able to keep an externref, returns a copy that also exports its tables and globals, and the added
 * exports. With them, a store can find which of JavaScript's values are still referred to.
 * @param {Uint8Array} bytes
 * @returns {{ bytes: Uint8Array, added: Export[] } | undefined}
 */
function exposeReferences(bytes) {
  const all = sections(bytes);
  // The byte may also be part of a number, which costs only a needless copy.
  if (!all.some(({ id, content }) => (id === SECTION.table || id === SECTION.global) && content.includes(EXTERNREF))) return undefined;
  const end = all.findLast(({ id }) => id === SECTION.table || id === SECTION.memory || id === SECTION.global)?.end;
  const exported = section(bytes, SECTION.export) ?? { start: end, end, content: Uint8Array.of(0) };
  const imports = importsOf(bytes);
  const added = /** @type {const} */ (["table", "global"]).flatMap((kind) => {
    const first = imports.filter((one) => one.kind === kind).length;
    return entries(bytes, SECTION[kind], () => kind).map((_, index) => ({ name: `\0scission ${kind} ${index}`, kind, index: first + index }));
  });
  const reader = new Reader(exported.content);
  const content = concat([
    Uint8Array.from(toLeb128(reader.number() + added.length)),
    exported.content.subarray(reader.offset),
    ...added.map(({ name, kind, index }) => Uint8Array.of(name.length, ...encode(name, "utf8"), KINDS.indexOf(kind), ...toLeb128(index))),
  ]);
  const parts = [bytes.subarray(0, exported.start), Uint8Array.of(SECTION.export, ...toLeb128(content.length)), content, bytes.subarray(exported.end)];
  return { bytes: concat(parts), added };
}

module.exports = { customSections, exportsOf, exposeReferences, importsOf };
