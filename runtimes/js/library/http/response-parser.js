// Reads one HTTP/1 response (RFC 9112) from bytes that may be cut anywhere. A body whose end is in doubt is an error,
// with the code that Node gives it.
"use strict";

const { decode } = require("../internal/bytes.js");
const { TOKEN } = require("../web/headers.js");

/**
 * @typedef {{ status: number, reason: string, minorVersion: number, headers: string[], keepsAlive: boolean, switchesProtocol: boolean }} Head
 * @typedef {{ head?: Head, data?: Uint8Array, trailers?: string[] }} Part `trailers` ends the response.
 */
/**
 * A step of parsing, which yields nothing when it needs more bytes.
 * @template [Result=void]
 * @typedef {Generator<Part | undefined, Result, void>} Step
 */

const LINE_FEED = 10;

/** @type {(code: string, reason: string) => Error} */
const malformed = (code, reason) => Object.assign(new Error(`Parse Error: ${reason}`), { code: `HPE_${code}`, reason });

/**
 * Returns the comma-separated items of every field with this name, in lower case.
 * @param {string[]} fields names and values by turns
 * @param {string} name
 */
function itemsOf(fields, name) {
  const values = fields.filter((_, index) => index % 2 === 1 && fields[index - 1].toLowerCase() === name);
  return values.flatMap((value) => value.toLowerCase().split(",")).map((item) => item.trim());
}

class ResponseParser {
  /** The bytes that are not yet parsed. @type {Uint8Array} */
  rest = new Uint8Array(0);
  #method;
  #maxHeaderSize;
  #isLenient;
  /** How many more bytes the current head, chunk size or trailers may take. */
  #room = 0;
  #hasEnded = false;
  #parts = this.#response();

  /**
   * @param {string} method the request's
   * @param {number} maxHeaderSize
   * @param {boolean} isLenient whether to accept bare line feeds, folded or odd fields, and a length beside chunks
   */
  constructor(method, maxHeaderSize, isLenient) {
    this.#method = method;
    this.#maxHeaderSize = maxHeaderSize;
    this.#isLenient = isLenient;
  }

  /**
   * Takes more bytes, or null at the end of the connection. Call `next` until it returns nothing before pushing again.
   * @param {Uint8Array | null} bytes
   */
  push(bytes) {
    if (bytes) this.rest = new Uint8Array(bytes.buffer, bytes.byteOffset, bytes.length);
    else this.#hasEnded = true;
  }

  next() {
    return this.#parts.next().value;
  }

  /** @returns {Step} */
  *#response() {
    for (;;) {
      this.#room = this.#maxHeaderSize;
      const line = yield* this.#line(true);
      if (line === "") continue;
      const [, minor, code, reason = ""] = /^HTTP\/1\.([01]) (\d{3})(?: (.*))?$/s.exec(line) ?? [];
      if (!code) throw malformed("INVALID_STATUS", "Invalid status line");
      const [status, headers] = [Number(code), yield* this.#fields()];
      const switchesProtocol = status === 101 || (this.#method === "CONNECT" && status >= 200);
      const isEmpty = switchesProtocol || status < 200 || status === 204 || status === 304 || this.#method === "HEAD";
      const length = isEmpty ? 0 : this.#lengthOf(headers);
      const connection = itemsOf(headers, "connection");
      const keepsAlive = length !== Infinity && (minor === "1" ? !connection.includes("close") : connection.includes("keep-alive"));
      yield { head: { status, reason, minorVersion: Number(minor), headers, keepsAlive, switchesProtocol } };
      if (switchesProtocol) return;
      if (status < 200) continue;
      if (length !== "chunked") yield* this.#bytes(length);
      yield { trailers: length === "chunked" ? yield* this.#chunks() : [] };
      return;
    }
  }

  /**
   * Returns Infinity for a body that ends with the connection.
   * @param {string[]} headers
   */
  #lengthOf(headers) {
    const [codings, lengths] = [itemsOf(headers, "transfer-encoding"), itemsOf(headers, "content-length")];
    if (codings.length > 0) {
      if (lengths.length > 0 && !this.#isLenient) throw malformed("INVALID_CONTENT_LENGTH", "Content-Length can't be present with Transfer-Encoding");
      return codings.at(-1) === "chunked" ? "chunked" : Infinity;
    }
    if (lengths.length > 1) throw malformed("UNEXPECTED_CONTENT_LENGTH", "Duplicate Content-Length");
    if (lengths.length === 0) return Infinity;
    if (!/^\d{1,15}$/.test(lengths[0])) throw malformed("INVALID_CONTENT_LENGTH", "Invalid character in Content-Length");
    return Number(lengths[0]);
  }

  /** Returns the trailers. @returns {Step<string[]>} */
  *#chunks() {
    for (;;) {
      this.#room = this.#maxHeaderSize;
      const [, digits] = /^0*([\da-f]{1,13})[ \t]*(?:;|$)/i.exec(yield* this.#line()) ?? [];
      if (!digits) throw malformed("INVALID_CHUNK_SIZE", "Invalid character in chunk size");
      if (digits === "0") return yield* this.#fields();
      yield* this.#bytes(parseInt(digits, 16));
      if ((yield* this.#line()) !== "") throw malformed("STRICT", "Expected LF after chunk data");
    }
  }

  /** @param {number} count @returns {Step} */
  *#bytes(count) {
    while (count > 0) {
      const data = this.#take(count);
      if (data.length === 0 && count === Infinity && this.#hasEnded) return;
      count -= data.length;
      yield data.length > 0 ? { data } : undefined;
    }
  }

  /** @returns {Step<string[]>} */
  *#fields() {
    /** @type {string[]} */
    const fields = [];
    for (let line; (line = yield* this.#line()) !== ""; ) {
      const colon = line.indexOf(":");
      const [name, value] = [line.slice(0, colon), line.slice(colon + 1).replace(/^[ \t]+|(?<![ \t])[ \t]+$/g, "")];
      if (this.#isLenient && fields.length > 0 && /^[ \t]/.test(line)) fields[fields.length - 1] += line;
      else if (colon < 1 || !(this.#isLenient || TOKEN.test(name))) throw malformed("INVALID_HEADER_TOKEN", "Invalid header token");
      else if (!this.#isLenient && /[^\t -~\x80-\xff]/.test(value)) throw malformed("INVALID_HEADER_TOKEN", "Invalid header value char");
      else fields.push(name, value);
    }
    return fields;
  }

  /** @returns {Step<string>} */
  *#line(isStatusLine = false) {
    for (let line = ""; ; yield) {
      const end = this.rest.indexOf(LINE_FEED);
      const bytes = this.#take(end < 0 ? Infinity : end + 1);
      if ((this.#room -= bytes.length) < 0) throw malformed("HEADER_OVERFLOW", "Header overflow");
      line += decode(bytes, "latin1");
      // A server of another protocol may never end the line.
      if (isStatusLine && !"HTTP/".startsWith(line.slice(0, 5).trim())) throw malformed("INVALID_CONSTANT", "Expected HTTP/");
      if (end < 0) continue;
      if (line.endsWith("\r\n")) return line.slice(0, -2);
      if (this.#isLenient) return line.slice(0, -1);
      throw malformed("CR_EXPECTED", "Missing expected CR");
    }
  }

  /** @param {number} most */
  #take(most) {
    const bytes = this.rest.subarray(0, most);
    this.rest = this.rest.subarray(bytes.length);
    return bytes;
  }
}

module.exports = { ResponseParser };
