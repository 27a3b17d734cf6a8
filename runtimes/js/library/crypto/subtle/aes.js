// Web Crypto's modes of AES. Each takes the whole message at once.
"use strict";

const { concat, decode, encode } = require("../../internal/bytes.js");
const { refusal } = require("./arguments.js");

const host = require("../../internal/native.js").group("ciphers");

/** @typedef {(isEncrypting: boolean, algorithm: import("./algorithms.js").Algorithm, secret: Uint8Array, input: Uint8Array) => Uint8Array<ArrayBuffer>} Mode */

const BLOCK_BYTES = 16;
const BLOCK_BITS = 128;
const MIN_GCM_IV_BYTES = 12;
const TAG_BITS = [32, 64, 96, 104, 112, 120, 128];

/**
 * Returns the output, and then the tag if there is one.
 * @type {(mode: string, isEncrypting: boolean, secret: Uint8Array, iv: Uint8Array, input: Uint8Array, authentication?: { data?: Uint8Array, tag?: Uint8Array }) => [Uint8Array<ArrayBuffer>, Uint8Array]}
 */
function run(mode, isEncrypting, secret, iv, input, { data, tag } = {}) {
  const cipher = host.start(`aes-${secret.length * 8}-${mode}`, isEncrypting, secret, iv);
  if (data) cipher("authenticate", data);
  const output = cipher("update", input);
  const [last, madeTag] = cipher("finish", tag);
  return [last.length > 0 ? concat([output, last]) : output, madeTag];
}

/** @type {Mode} */
function gcm(isEncrypting, { iv, additionalData: data, tagLength = BLOCK_BITS }, secret, input) {
  if (!TAG_BITS.includes(tagLength)) throw refusal("OperationError", `${tagLength} is not a valid AES-GCM tag length; use one of ${TAG_BITS.join(", ")}`);
  if (iv.length < MIN_GCM_IV_BYTES) throw refusal("OperationError", `algorithm.iv must have at least ${MIN_GCM_IV_BYTES} bytes`);
  const tagBytes = tagLength / 8;
  if (isEncrypting) {
    const [output, tag] = run("gcm", true, secret, iv, input, { data });
    return concat([output, tag.subarray(0, tagBytes)]);
  }
  if (input.length < tagBytes) throw refusal("OperationError", "The provided data is too small to hold a tag");
  return run("gcm", false, secret, iv, input.subarray(0, -tagBytes), { data, tag: input.subarray(-tagBytes) })[0];
}

/** Only the last `length` bits count, and they wrap to zero. The host would carry into the other bits. @type {Mode} */
function ctr(isEncrypting, { counter, length }, secret, input) {
  if (counter.length !== BLOCK_BYTES) throw refusal("OperationError", `algorithm.counter must have ${BLOCK_BYTES} bytes`);
  if (length < 1 || length > BLOCK_BITS) throw refusal("OperationError", `algorithm.length must be from 1 to ${BLOCK_BITS}`);
  if (input.length > 2 ** length * BLOCK_BYTES) throw refusal("OperationError", "The data is so long that the counter would repeat; raise algorithm.length");
  const [start, period] = [BigInt(`0x${decode(counter, "hex")}`), 1n << BigInt(length)];
  const bytesBeforeWrap = Number(period - (start % period)) * BLOCK_BYTES;
  if (input.length <= bytesBeforeWrap) return run("ctr", isEncrypting, secret, counter, input)[0];
  const wrapped = encode((start - (start % period)).toString(16).padStart(2 * BLOCK_BYTES, "0"), "hex");
  return concat([run("ctr", isEncrypting, secret, counter, input.subarray(0, bytesBeforeWrap))[0], run("ctr", isEncrypting, secret, wrapped, input.subarray(bytesBeforeWrap))[0]]);
}

/** @type {Record<string, Mode>} */
module.exports = {
  "AES-CBC": (isEncrypting, { iv }, secret, input) => run("cbc", isEncrypting, secret, iv, input)[0],
  "AES-CTR": ctr,
  "AES-GCM": gcm,
  "AES-KW": (isWrapping, _, secret, input) => host.wrapKey(isWrapping, secret, undefined, input),
};
