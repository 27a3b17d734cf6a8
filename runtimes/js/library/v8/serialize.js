// Writes a value in V8's format.
"use strict";

const { ERRORS, REGEXP_FLAGS, VERSION, VIEWS } = require("./format.js");

const types = require("../internal/native.js").group("types");

const CONSTANTS = new Map(/** @type {[unknown, string][]} */ ([[undefined, "_"], [null, "0"], [true, "T"], [false, "F"]]));

/** @param {number} number @returns {string} */
const varint = (number) => (number < 128 ? String.fromCharCode(number) : String.fromCharCode(128 + (number % 128)) + varint(Math.floor(number / 128)));
/** @param {ArrayBufferView} view */
const latin1 = ({ buffer, byteOffset, byteLength }) => Buffer.from(buffer, byteOffset, byteLength).toString("latin1");
/** @param {number} number */
const double = (number) => latin1(Float64Array.of(number));
/** @param {string} bytes */
const counted = (bytes) => varint(bytes.length) + bytes;
/** @param {string} key */
const isIndex = (key) => String(Number(key) >>> 0) === key;

/** @param {bigint} number */
function bigint(number) {
  const digits = number ? (number < 0 ? -number : number).toString(16) : "";
  const bytes = Buffer.from(digits.padStart(Math.ceil(digits.length / 16) * 16, "0"), "hex").reverse();
  return varint(bytes.length * 2 + Number(number < 0)) + latin1(bytes);
}

/** @param {unknown} root */
module.exports = function serialize(root) {
  /** One character for each byte. */
  let output = `\xff${varint(VERSION)}`;
  /** @type {Map<object, number>} */
  const ids = new Map();

  /** @param {string} text */
  function writeString(text) {
    if (!/[\u0100-\uffff]/.test(text)) return void (output += `"${counted(text)}`);
    // The characters must start at an even offset.
    if ((output.length + varint(text.length * 2).length) % 2 === 0) output += "\0";
    output += `c${counted(latin1(Buffer.from(text, "utf16le")))}`;
  }

  /** @param {any} object @param {string[]} keys @param {string} end */
  function writeProperties(object, keys, end) {
    for (const key of keys) [isIndex(key) ? Number(key) : key, object[key]].forEach(write);
    output += end + varint(keys.length);
  }

  /** @param {unknown[]} array */
  function writeArray(array) {
    const [keys, { length }] = [Object.keys(array), array];
    const isDense = length === 0 || keys[length - 1] === String(length - 1);
    output += (isDense ? "A" : "a") + varint(length);
    if (isDense) for (const element of array) write(element);
    writeProperties(array, keys.slice(isDense ? length : 0), isDense ? "$" : "@");
    output += varint(length);
  }

  /** @param {string} start @param {unknown[]} values @param {string} end */
  function writeCollection(start, values, end) {
    output += start;
    values.forEach(write);
    output += end + varint(values.length);
  }

  /** @param {any} error */
  function writeError(error) {
    output += `r${Object.keys(ERRORS).find((tag) => ERRORS[tag]?.name === error.name) ?? ""}`;
    for (const key of ["message", "stack", "cause"]) {
      if (key === "stack" ? typeof error.stack !== "string" : !Object.hasOwn(error, key)) continue;
      output += key[0];
      write(key === "cause" ? error.cause : String(error[key]));
    }
    output += ".";
  }

  /** @param {any} value */
  function writeObject(value) {
    if (ArrayBuffer.isView(value)) return void (output += `\\${varint(VIEWS.findLastIndex((View) => value instanceof View))}${counted(latin1(value))}`);
    switch (types.className(value)) {
      case "Object":
        output += "o";
        return writeProperties(value, Object.keys(value), "{");
      case "Array":
        return writeArray(value);
      case "Map":
        return writeCollection(";", [...value].flat(), ":");
      case "Set":
        return writeCollection("'", [...value], ",");
      case "Error":
        return writeError(value);
      case "RegExp":
        output += "R";
        writeString(value.source);
        return void (output += varint([...value.flags].reduce((bits, flag) => bits | (1 << REGEXP_FLAGS.indexOf(flag)), 0)));
      case "String":
        output += "s";
        return writeString(value.valueOf());
      case "Date":
        return void (output += `D${double(value.getTime())}`);
      case "Number":
        return void (output += `n${double(value.valueOf())}`);
      case "Boolean":
        return void (output += value.valueOf() ? "y" : "x");
      case "BigInt":
        return void (output += `z${bigint(value.valueOf())}`);
      case "ArrayBuffer":
        return void (output += `B${counted(latin1(new Uint8Array(value)))}`);
      default:
        throw new Error(`${String(value)} could not be cloned.`);
    }
  }

  /** @param {any} value */
  function write(value) {
    if (typeof value === "string") writeString(value);
    else if (typeof value === "number") output += Object.is(value, value | 0) ? `I${varint(((value << 1) ^ (value >> 31)) >>> 0)}` : `N${double(value)}`;
    else if (typeof value === "bigint") output += `Z${bigint(value)}`;
    else if (CONSTANTS.has(value)) output += CONSTANTS.get(value);
    else if (ids.has(value)) output += `^${varint(Number(ids.get(value)))}`;
    else {
      ids.set(value, ids.size);
      writeObject(value);
    }
  }

  write(root);
  return Buffer.from(output, "latin1");
};
