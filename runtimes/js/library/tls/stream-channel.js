// Any duplex stream as a channel, to carry TLS.
"use strict";

const { toBuffer, view } = require("../internal/bytes.js");
const { coded } = require("../internal/errors.js");

/**
 * The TLS socket itself listens for the stream's errors and its closing.
 * @param {any} stream
 */
module.exports = function streamChannel(stream) {
  /** @type {import("../net/tcp.js").Channel} */
  const channel = {
    listener() {},
    write: (bytes) => bytes.length === 0 || stream.write(toBuffer(bytes)) !== false,
    end: () => (stream.end(), true),
    close: () => void stream.destroy?.(),
    setReading: (isReading) => void (isReading ? stream.resume() : stream.pause()),
    hold: (isHeld) => void (isHeld ? stream.ref?.() : stream.unref?.()),
    keepAlive: (isEnabled, idleSeconds) => void stream.setKeepAlive?.(isEnabled, idleSeconds * 1000),
  };
  stream.on("data", (/** @type {unknown} */ chunk) => channel.listener(chunk instanceof Uint8Array ? view(chunk) : coded(Error, "ERR_STREAM_WRAP", "Stream has StringDecoder set or is in objectMode")));
  stream.on("end", () => channel.listener(null));
  stream.on("drain", () => channel.listener(true));
  return channel;
};
