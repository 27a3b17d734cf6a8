// Runs an engine as the options of zlib's functions and classes describe.
"use strict";

const Engine = require("./engine.js");
const { concat, isBinary, toBuffer, view } = require("../internal/bytes.js");
const { checkType, labelled, notInRange, wrongType } = require("../internal/errors.js");
const { kMaxLength } = require("../node/buffer.js");

const LAST_BROTLI_PARAMETER = 8;

/** @typedef {[name: string, format: import("./engine.js").Format, compresses: boolean]} Kind */

/**
 * Returns nothing if the number is left out or is NaN.
 * @param {string} name
 * @param {any} value
 * @param {number} least
 */
function ranged(name, value, least, most = Infinity) {
  if (value === undefined || Number.isNaN(value)) return undefined;
  checkType(name, value, "number");
  if (!Number.isFinite(value)) throw notInRange(name, "a finite number", value);
  if (value < least || value > most) throw notInRange(name, most === Infinity ? `>= ${least}` : `>= ${least} and <= ${most}`, value);
  return Math.trunc(value);
}

/** @param {Kind} kind @param {any} options */
function zlibSettings([, format, compresses], { windowBits, level, memLevel, strategy, dictionary }) {
  const followsHeader = !compresses && format !== "deflate-raw" && (windowBits === 0 || windowBits === null);
  const settings = {
    windowBits: followsHeader ? undefined : ranged("options.windowBits", windowBits, compresses && format === "gzip" ? 9 : 8, 15),
    level: ranged("options.level", level, -1, 9) ?? -1,
    memLevel: ranged("options.memLevel", memLevel, 1, 9),
    strategy: ranged("options.strategy", strategy, 0, 4) ?? 0,
  };
  if (dictionary !== undefined && !isBinary(dictionary)) throw wrongType("options.dictionary", "an instance of Buffer, TypedArray, DataView, or ArrayBuffer", dictionary);
  return { ...settings, dictionary: dictionary && view(dictionary).slice() };
}

/** @param {any} options */
function brotliSettings({ params }) {
  /** @type {Map<number, number>} */
  const values = new Map();
  for (const [name, value] of Object.entries(params || {})) {
    const key = Number(name);
    if (!(key >= 0 && key <= LAST_BROTLI_PARAMETER) || values.has(key)) throw labelled(RangeError, "ERR_BROTLI_INVALID_PARAM", `${name} is not a valid Brotli parameter`);
    if (typeof value !== "boolean") checkType("options.params[key]", value, "number");
    values.set(key, Number(value) >>> 0);
  }
  return { params: [...values] };
}

/** @param {Kind} kind @param {any} options */
function start(kind, options) {
  const [, format, compresses] = kind;
  options ||= {};
  const engine = new Engine(format, compresses, format === "brotli" ? brotliSettings(options) : zlibSettings(kind, options));
  // In both libraries, one more kind of flush follows the one that finishes.
  const lastFlush = engine.finish + 1;
  if (!compresses) require("../internal/content-encoding.js").noteDecoded();
  return {
    engine,
    chunkSize: ranged("options.chunkSize", options.chunkSize, 64) ?? 16 * 1024,
    flush: ranged("options.flush", options.flush, 0, lastFlush) ?? 0,
    finishFlush: ranged("options.finishFlush", options.finishFlush, 0, lastFlush) ?? engine.finish,
    maxOutputLength: ranged("options.maxOutputLength", options.maxOutputLength, 1, Number.MAX_SAFE_INTEGER) ?? kMaxLength,
  };
}

/**
 * All of the engine's output for an input.
 * @param {InstanceType<typeof Engine>} engine
 * @param {Uint8Array} input
 * @param {number} flush
 * @param {number} maxLength
 */
function convert(engine, input, flush, maxLength) {
  const pieces = [];
  let length = 0;
  for (const piece of engine.pieces(input, flush)) {
    if ((length += piece.length) > maxLength) throw labelled(RangeError, "ERR_BUFFER_TOO_LARGE", `Cannot create a Buffer larger than ${maxLength} bytes`);
    pieces.push(piece);
  }
  return toBuffer(pieces.length === 1 ? pieces[0] : concat(pieces));
}

module.exports = { convert, ranged, start };
