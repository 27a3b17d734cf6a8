// Reading a native stream without blocking the event loop.
"use strict";

const io = require("./native.js").group("io");

/**
 * The next chunk, or null at the end.
 * @param {number} handle
 */
async function nextChunk(handle) {
  let chunk = io.read(handle);
  while (chunk?.length === 0) {
    await new Promise((resolve) => io.wait(handle, () => resolve(undefined)));
    chunk = io.read(handle);
  }
  return chunk;
}

module.exports = { nextChunk };
