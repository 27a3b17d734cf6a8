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
 * @param {(source: number) => Uint8Array<ArrayBuffer> | null} read
 * @param {(source: number, callback: () => void) => void} wait
 */
const readerOf = (read, wait) => async (/** @type {number} */ source) => {
  let chunk = read(source);
  while (chunk?.length === 0) {
    await new Promise((resolve) => wait(source, () => resolve(undefined)));
    chunk = read(source);
  }
  return chunk;
};

/** The next chunk of a handle, or null at the end. */
const nextChunk = readerOf(io.read, io.wait);
/** The same for the body of an exchange's request. */
const nextOfBody = readerOf(io.receive, io.onReadable);

module.exports = { nextChunk, nextOfBody, ready };
