// What Request and Response share. A body stays a string, bytes or a plain source of chunks for as
// long as it can, since web streams are slow to load and to run.
"use strict";

const { Headers } = require("./headers.js");

/**
 * @typedef {import("../internal/chunks.js").Source & { isDecoded?: boolean, isBorrowed?: boolean }} Source
 * @typedef {string | Uint8Array<ArrayBuffer> | Source} Content
 */

const bytes = () => require("../internal/bytes.js");

/** What each stream that was made here holds, until it is first read. @type {WeakMap<object, Content>} */
const unread = new WeakMap();

/**
 * @param {any} iterator
 * @returns {Source}
 */
const sourceOf = (iterator) => ({
  isBorrowed: true,
  async next() {
    const { done, value } = await iterator.next();
    return done ? null : bytes().toBytes(value, undefined, "chunk");
  },
  cancel: (reason) => void Promise.resolve(iterator.return?.(reason)).catch(() => {}),
});

/** @param {Content} content */
function streamOf(content) {
  const isWhole = typeof content === "string" || content instanceof Uint8Array;
  const source = isWhole ? sourceOf([content].values()) : content;
  /** @type {any} */
  const stream = new (require("../node/stream/web.js").ReadableStream)({
    type: "bytes",
    /** @param {any} controller */
    async pull(controller) {
      unread.delete(stream);
      let chunk;
      do chunk = await source.next();
      while (chunk?.length === 0);
      // A byte stream detaches each chunk's buffer, so give it a copy of bytes that others may hold.
      if (chunk) return controller.enqueue(source.isBorrowed && typeof content !== "string" ? chunk.slice() : chunk);
      controller.close();
      controller.byobRequest?.respond(0);
    },
    /** @param {unknown} reason */
    cancel(reason) {
      unread.delete(stream);
      source.cancel(reason);
    },
  });
  unread.set(stream, content);
  return stream;
}

/** @param {any} value */
const isStream = (value) => typeof value?.getReader === "function";

/**
 * The content or stream, and the media type that it implies.
 * @param {any} init
 * @returns {[any, string?]}
 */
function extract(init) {
  if (typeof init === "string") return [init, "text/plain;charset=UTF-8"];
  if (bytes().isBinary(init)) return [bytes().view(init).slice()];
  if (isStream(init)) {
    if (init.locked || init._disturbed) throw new TypeError("Response body object should not be disturbed or locked");
    return [init];
  }
  switch (init[Symbol.toStringTag]) {
    case "URLSearchParams":
      return [String(init), "application/x-www-form-urlencoded;charset=UTF-8"];
    case "FormData":
      return require("./multipart.js").write(init);
    case "Blob":
    case "File":
      return [require("./blob.js").bytesOf(init) ?? sourceOf(init.stream()[Symbol.asyncIterator]()), init.type];
    default:
      return init[Symbol.asyncIterator] ? [sourceOf(init[Symbol.asyncIterator]())] : extract(String(init));
  }
}

class Body {
  /** Content, a stream, or null. @type {any} */
  #content = null;
  #isUsed = false;
  #headers;

  /**
   * @param {any} init
   * @param {InstanceType<typeof Headers>} headers
   */
  constructor(init, headers) {
    this.#headers = headers;
    if (init === null || init === undefined) return;
    const [content, type] = extract(init);
    this.#content = content;
    if (type) Headers.defaultType(headers, type);
  }

  /**
   * @template {Body} B
   * @param {B} body
   * @param {Content | null} content
   */
  static fill(body, content) {
    body.#content = content;
    return body;
  }

  /** @param {Body} body */
  static isNull(body) {
    return body.#content === null;
  }

  /**
   * Consumes the body.
   * @param {Body} body
   * @returns {Content | null}
   */
  static take(body) {
    const content = body.#content;
    if (content === null) return null;
    body.#checkUsable();
    body.#isUsed = true;
    if (!isStream(content)) return content;
    const reader = content.getReader();
    return unread.get(content) ?? sourceOf({ next: () => reader.read(), return: (/** @type {unknown} */ reason) => reader.cancel(reason) });
  }

  /**
   * @template {Body} B
   * @param {Body} body
   * @param {B} clone
   */
  static share(body, clone) {
    body.#checkUsable();
    const isWhole = body.#content === null || typeof body.#content === "string" || body.#content instanceof Uint8Array;
    [body.#content, clone.#content] = isWhole ? [body.#content, body.#content] : body.body.tee();
    return clone;
  }

  #checkUsable() {
    if (this.bodyUsed || this.#content?.locked) throw new TypeError("Body is unusable: Body has already been read");
  }

  get headers() {
    return this.#headers;
  }

  get body() {
    if (this.#content === null || isStream(this.#content)) return this.#content;
    this.#content = streamOf(this.#content);
    if (this.#isUsed) this.#content.getReader();
    return this.#content;
  }

  get bodyUsed() {
    return this.#isUsed || this.#content?._disturbed === true;
  }

  async #whole() {
    const content = Body.take(this) ?? "";
    if (typeof content === "string") return content;
    if (content instanceof Uint8Array) return content.slice();
    const chunks = [];
    for (let chunk; (chunk = await content.next()); ) chunks.push(chunk);
    return bytes().concat(chunks);
  }

  async #text() {
    const whole = await this.#whole();
    return typeof whole === "string" ? (whole[0] === "\ufeff" ? whole.slice(1) : whole).toWellFormed() : bytes().toText(whole);
  }

  async bytes() {
    return bytes().toBytes(await this.#whole());
  }

  async arrayBuffer() {
    return bytes().toBytes(await this.#whole()).buffer;
  }

  text() {
    return this.#text();
  }

  async json() {
    return JSON.parse(await this.#text());
  }

  async blob() {
    const type = this.#headers.get("content-type")?.replace(/;\s+/g, ";");
    return new (require("./blob.js").Blob)([await this.#whole()], { type });
  }

  async formData() {
    return require("./multipart.js").read(bytes().toBytes(await this.#whole()), this.#headers.get("content-type") ?? "");
  }
}

module.exports = { Body, streamOf };
