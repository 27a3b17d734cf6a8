// Reading a native stream without blocking the event loop.
"use strict";

const io = require("./native.js").group("io");

/**
 * Chunks on demand, and null after the last.
 * @typedef {{ next(): Promise<Uint8Array<ArrayBuffer> | null>, cancel(reason?: unknown): void }} Source
 */

/**
 * Resolves when the handle is ready or closed.
 * @param {number} handle
 */
const ready = (handle) => new Promise((resolve) => io.wait(handle, () => resolve(undefined)));

/**
 * The next chunk, or null at the end.
 * @param {number} handle
 */
async function nextChunk(handle) {
  let chunk = io.read(handle);
  while (chunk?.length === 0) {
    await ready(handle);
    chunk = io.read(handle);
  }
  return chunk;
}

module.exports = { nextChunk, ready };
