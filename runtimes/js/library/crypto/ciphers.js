// Node's Cipheriv and Decipheriv.
"use strict";

const { toBuffer, toBytes } = require("../internal/bytes.js");
const { coded, wrongValue } = require("../internal/errors.js");
const { chunkOf, text } = require("./calls.js");
const { findCipher, takesIvOf } = require("./cipher-names.js");
const { secretOf } = require("./key-object.js");
const { inheritStreamLazily, streamOptions } = require("./lazy-stream.js");

const host = require("../internal/native.js").group("ciphers");

/** @typedef {import("../internal/native.js").Cipher} Engine */

const FULL_TAG_BYTES = 16;
/** The lengths of tag that each authenticated mode allows. @type {Record<string, number[] | undefined>} */
const TAG_LENGTHS = { gcm: [4, 8, 12, 13, 14, 15, 16], stream: [4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15, 16] };
const AES_BLOCK_BYTES = 16;
const GET_TAG = Symbol("getTag");
const SET_TAG = Symbol("setTag");

/** @param {string} method */
const invalidState = (method) => coded(Error, "ERR_CRYPTO_INVALID_STATE", `Invalid state for operation ${method}`);
/** @param {number} length */
const invalidTag = (length) => coded(TypeError, "ERR_CRYPTO_INVALID_AUTH_TAG", `Invalid authentication tag length: ${length}`);

/**
 * Key wrap in the shape of the host's other ciphers. As in OpenSSL, each update is a whole message.
 * @type {(isWrapping: boolean, key: Uint8Array, iv: Uint8Array) => any}
 */
const keyWrapper = (isWrapping, key, iv) => (/** @type {string} */ verb, /** @type {Uint8Array} */ input) => {
  try {
    return verb === "update" ? host.wrapKey(isWrapping, key, iv, input) : [new Uint8Array(), new Uint8Array()];
  } catch (/** @type {any} */ error) {
    throw new Error(error.message, { cause: error });
  }
};

class Cipher {
  /** Absent once the cipher has finished. @type {Engine | undefined} */
  #engine;
  #isEncrypting;
  /** @type {number[] | undefined} */
  #tagLengths;
  /** @type {number | undefined} */
  #tagLength;
  /** @type {Uint8Array | undefined} */
  #tag;
  #inputBytes = 0;
  /** Keeps the end of an output that is not yet a whole character. @type {any} */
  #decoder;

  /** @param {boolean} isEncrypting @param {unknown} name @param {unknown} key @param {unknown} iv @param {any} [options] */
  constructor(isEncrypting, name, key, iv, options) {
    const [given, secret, nonce] = [text("cipher", name), secretOf(key, options?.encoding), toBytes(iv === null ? "" : iv, undefined, "iv")];
    const [{ algorithm, info }, tagLength] = [findCipher(given), options?.authTagLength ?? undefined];
    if (tagLength !== undefined && tagLength >>> 0 !== tagLength) throw wrongValue("options.authTagLength", tagLength);
    if (!takesIvOf(info, nonce.length)) throw coded(TypeError, "ERR_CRYPTO_INVALID_IV", "Invalid initialization vector");
    this.#tagLengths = TAG_LENGTHS[info.mode];
    if (tagLength !== undefined && this.#tagLengths?.includes(tagLength) === false) throw invalidTag(tagLength);
    if (secret.length !== info.keyLength) throw coded(RangeError, "ERR_CRYPTO_INVALID_KEYLEN", "Invalid key length");
    if (options) streamOptions.set(this, options);
    this.#isEncrypting = isEncrypting;
    // Only GCM takes a short tag that was not announced.
    this.#tagLength = tagLength ?? (info.mode === "gcm" ? undefined : FULL_TAG_BYTES);
    this.#engine = info.mode === "wrap" ? keyWrapper(isEncrypting, secret.slice(), nonce.slice()) : host.start(algorithm, isEncrypting, secret, nonce);
  }

  /** @param {Uint8Array} output @param {string | undefined} encoding @param {"write" | "end"} method */
  #present(output, encoding, method) {
    if (!encoding || encoding === "buffer") return toBuffer(output);
    /** @type {{ StringDecoder: any }} */
    const { StringDecoder } = require("../node/string_decoder.js");
    const decoder = new StringDecoder(encoding);
    this.#decoder ??= decoder;
    if (this.#decoder.encoding !== decoder.encoding) throw coded(Error, "ERR_INTERNAL_ASSERTION", "Cannot change encoding");
    return this.#decoder[method](toBuffer(output));
  }

  /** @param {unknown} data @param {string} [inputEncoding] @param {string} [outputEncoding] */
  update(data, inputEncoding, outputEncoding) {
    const input = toBytes(chunkOf(data, inputEncoding));
    if (!this.#engine) throw new Error("Trying to add data in unsupported state");
    this.#inputBytes += input.length;
    return this.#present(this.#engine("update", input), outputEncoding, "write");
  }

  /** @param {string} [encoding] */
  final(encoding) {
    const engine = this.#engine;
    if (!engine) throw invalidState("final");
    this.#engine = undefined;
    let output, tag;
    try {
      [output, tag] = engine("finish", this.#tag);
    } catch {
      throw this.#finalFailure();
    }
    this.#tag = this.#isEncrypting && this.#tagLengths ? tag.slice(0, this.#tagLength) : undefined;
    return this.#present(output, encoding, "end");
  }

  #finalFailure() {
    if (this.#tagLengths) return new Error("Unsupported state or unable to authenticate data");
    if (this.#inputBytes > 0 && this.#inputBytes % AES_BLOCK_BYTES === 0) return coded(Error, "ERR_OSSL_BAD_DECRYPT", "bad decrypt: the key, the iv or the data is wrong");
    return coded(Error, "ERR_OSSL_WRONG_FINAL_BLOCK_LENGTH", `wrong final block length: the data must be whole blocks of ${AES_BLOCK_BYTES} bytes`);
  }

  /** @param {unknown} isPadded */
  setAutoPadding(isPadded) {
    if (!this.#engine) throw invalidState("setAutoPadding");
    this.#engine(isPadded ? "pad" : "doNotPad", undefined);
    return this;
  }

  /** @param {unknown} data @param {{ encoding?: string }} [options] */
  setAAD(data, options) {
    const bytes = toBytes(data, options?.encoding, "buffer");
    if (!this.#engine || !this.#tagLengths || this.#inputBytes > 0) throw invalidState("setAAD");
    this.#engine("authenticate", bytes);
    return this;
  }

  [GET_TAG]() {
    if (!this.#tag) throw invalidState("getAuthTag");
    return this.#tag.slice();
  }

  /** @param {Uint8Array} tag */
  [SET_TAG](tag) {
    if (!this.#engine || !this.#tagLengths || this.#tag) throw invalidState("setAuthTag");
    if (!this.#tagLengths.includes(tag.length) || tag.length !== (this.#tagLength ?? tag.length)) throw invalidTag(tag.length);
    this.#tag = tag.slice();
  }

  /** @param {unknown} chunk @param {string} encoding @param {Function} done */
  _transform(chunk, encoding, done) {
    done(null, this.update(chunk, encoding));
  }

  /** @param {Function} done */
  _flush(done) {
    let last;
    try {
      last = this.final();
    } catch (error) {
      return done(error);
    }
    return done(null, last);
  }
}

inheritStreamLazily(Cipher, "Transform");

/** @typedef {[name: unknown, key: unknown, iv: unknown, options?: unknown]} Arguments */

class Cipheriv extends Cipher {
  /** @param {Arguments} values */
  constructor(...values) {
    super(true, ...values);
  }

  getAuthTag() {
    return toBuffer(this[GET_TAG]());
  }
}

class Decipheriv extends Cipher {
  /** @param {Arguments} values */
  constructor(...values) {
    super(false, ...values);
  }

  /** @param {unknown} tag @param {string} [encoding] */
  setAuthTag(tag, encoding) {
    this[SET_TAG](toBytes(tag, encoding, "buffer"));
    return this;
  }
}

module.exports = {
  Cipheriv,
  Decipheriv,
  createCipheriv: (/** @type {Arguments} */ ...values) => new Cipheriv(...values),
  createDecipheriv: (/** @type {Arguments} */ ...values) => new Decipheriv(...values),
};
