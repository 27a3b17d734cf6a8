// Stands in for bufferutil, which the ws package tries to load. Without it, ws masks each byte in JavaScript.
"use strict";

const { mask: maskInPlace } = require("../../internal/native.js").group("bytes");

/**
 * @param {Uint8Array} source
 * @param {Uint8Array} key
 * @param {Uint8Array} output
 * @param {number} offset
 * @param {number} length
 */
function mask(source, key, output, offset, length) {
  output.set(source.subarray(0, length), offset);
  maskInPlace(output.subarray(offset, offset + length), key);
}

module.exports = { mask, unmask: maskInPlace };
