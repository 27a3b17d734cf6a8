// The constants of V8's format for values, which Node's own processes can read and write.
"use strict";

module.exports = {
  VERSION: 15,
  /** Node writes a view as an object of its own, with the index of its class. */
  VIEWS: [Int8Array, Uint8Array, Uint8ClampedArray, Int16Array, Uint16Array, Int32Array, Uint32Array, Float32Array, Float64Array, DataView, Buffer, BigInt64Array, BigUint64Array],
  /** In the order of their bits. */
  REGEXP_FLAGS: "gimyusldv",
  /** @type {Record<string, ErrorConstructor | undefined>} */
  ERRORS: { E: EvalError, R: RangeError, F: ReferenceError, S: SyntaxError, T: TypeError, U: URIError },
};
