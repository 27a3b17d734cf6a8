// What Request and Response share. A body stays a string, bytes or a plain source of chunks for as
// long as it can, since web streams are slow to load and to run.
"use strict";

const { Headers } = require("./headers.js");

/**
 * The key of a request's or response's state. It is no private field, so that a proxy of the object works, as does an
 * object that inherits from it. Frameworks make both.
 */
const STATE = Symbol("message");

/**
 * @typedef {import("../internal/chunks.js").Source & { isDecoded?: boolean, isBorrowed?: boolean }} Source
 * @typedef {string | Uint8Array<ArrayBuffer> | Source} Content
 * @typedef {{ content: any, isUsed: boolean, headers: InstanceType<typeof Headers> }} State `content` is Content, a stream or null
 * @typedef {any} Message a request or a response
 */

const PLAIN_TEXT = "text/plain;charset=UTF-8";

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
  const stream = new (require("./streams.js").ReadableStream)({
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
      return init[Symbol.asyncIterator] ? [sourceOf(init[Symbol.asyncIterator]())] : [`${init}`, PLAIN_TEXT];
  }
}

/**
 * Gives a message the body that a constructor was passed.
 * @param {State} state
 * @param {unknown} init
 */
function setBody(state, init) {
  if (typeof init === "string") {
    state.content = init;
    return Headers.defaultType(state.headers, PLAIN_TEXT);
  }
  const [content, type] = extract(init);
  state.content = content;
  if (type) Headers.defaultType(state.headers, type);
}

/** @param {State} state */
const isUsed = (state) => state.isUsed || state.content?._disturbed === true;

/** @param {State} state */
function checkUsable(state) {
  if (isUsed(state) || state.content?.locked) throw new TypeError("Body is unusable: Body has already been read");
}

/** @param {State} state */
function bodyOf(state) {
  if (state.content === null || isStream(state.content)) return state.content;
  state.content = streamOf(state.content);
  if (state.isUsed) state.content.getReader();
  return state.content;
}

/**
 * Consumes the body.
 * @param {Message} message
 * @returns {Content | null}
 */
function take(message) {
  /** @type {State} */
  const state = message[STATE];
  const { content } = state;
  if (content === null) return null;
  checkUsable(state);
  state.isUsed = true;
  if (!isStream(content)) return content;
  const reader = content.getReader();
  return unread.get(content) ?? sourceOf({ next: () => reader.read(), return: (/** @type {unknown} */ reason) => reader.cancel(reason) });
}

/**
 * Returns the state of a clone.
 * @template {State} S
 * @param {S} state
 * @returns {S}
 */
function cloneState(state) {
  checkUsable(state);
  const clone = { ...state, headers: Headers.clone(state.headers) };
  const isWhole = state.content === null || typeof state.content === "string" || state.content instanceof Uint8Array;
  if (!isWhole) [state.content, clone.content] = bodyOf(state).tee();
  return clone;
}

/**
 * Reads the whole body, and returns what `convert` makes of it.
 * @template T
 * @param {Message} message
 * @param {(whole: string | Uint8Array<ArrayBuffer>) => T} convert
 */
async function consume(message, convert) {
  const content = take(message) ?? "";
  if (typeof content === "string") return convert(content);
  if (content instanceof Uint8Array) return convert(content.slice());
  const chunks = [];
  for (let chunk; (chunk = await content.next()); ) chunks.push(chunk);
  return convert(bytes().concat(chunks));
}

/** @param {string | Uint8Array} whole */
const toText = (whole) => (typeof whole === "string" ? (whole[0] === "\ufeff" ? whole.slice(1) : whole).toWellFormed() : bytes().toText(whole));

/** @param {Message} message */
const typeOf = (message) => require("./mime-type.js").ofContentType(message[STATE].headers.get("content-type"));

/** The members of both classes. @type {ThisType<Message>} */
const MEMBERS = {
  get body() {
    return bodyOf(this[STATE]);
  },
  get bodyUsed() {
    return isUsed(this[STATE]);
  },
  arrayBuffer() {
    return consume(this, (whole) => (typeof whole === "string" ? bytes().toBytes(whole) : whole).buffer);
  },
  blob() {
    return consume(this, (whole) => {
      const type = typeOf(this);
      return new (require("./blob.js").Blob)([whole], { type: type && require("./mime-type.js").serialize(type) });
    });
  },
  bytes() {
    return consume(this, (whole) => bytes().toBytes(whole));
  },
  formData() {
    return consume(this, (whole) => require("./multipart.js").read(bytes().toBytes(whole), typeOf(this)));
  },
  json() {
    return consume(this, (whole) => JSON.parse(toText(whole)));
  },
  text() {
    return consume(this, toText);
  },
};

const Body = {
  /** @param {Function} Class */
  mixInto: (Class) => Object.defineProperties(Class.prototype, Object.getOwnPropertyDescriptors(MEMBERS)),
  take,
};

module.exports = { Body, STATE, cloneState, setBody, sourceOf, streamOf };
