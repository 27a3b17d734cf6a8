// Reading a whole stream.
"use strict";

const { concat, toBuffer, toBytes, toText } = require("../../internal/bytes.js");

/** @param {AsyncIterable<unknown>} stream */
const bytes = async (stream) => concat(await Array.fromAsync(stream, (chunk) => toBytes(chunk)));

/** @type {Record<string, (stream: AsyncIterable<unknown>) => Promise<unknown>>} */
module.exports = {
  arrayBuffer: async (stream) => (await bytes(stream)).buffer,
  blob: async (stream) => new Blob([await bytes(stream)]),
  buffer: async (stream) => toBuffer(await bytes(stream)),
  json: async (stream) => JSON.parse(toText(await bytes(stream))),
  text: async (stream) => toText(await bytes(stream)),
};
