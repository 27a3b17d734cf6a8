// Sends an async iterable as a response's body, no faster than the caller reads it.
"use strict";

/** @param {any} response */
const drainedOrClosed = (response) =>
  new Promise((resolve) => {
    const done = () => resolve(void response.off("drain", done).off("close", done));
    response.on("drain", done).on("close", done);
  });

/**
 * @param {any} response Fission's, or Node's
 * @param {AsyncIterable<unknown>} chunks
 */
module.exports = async function pour(response, chunks) {
  const isOpen = () => !response.writableEnded && (response.socket ?? response).writable;
  for await (const chunk of chunks) {
    if (response.write(chunk)) continue;
    if (isOpen()) await drainedOrClosed(response);
    if (!isOpen()) return;
  }
  response.end();
};
