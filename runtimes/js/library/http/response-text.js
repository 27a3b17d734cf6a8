// Writes a ServerResponse as HTTP/1.1 text, for packages that give it a socket of their own to capture what an app sends.
"use strict";

/**
 * Chooses how the body is framed, and returns the header lines that the server adds.
 * @param {any} response
 */
function connectionLines(response) {
  let lines = response.sendDate && !response.hasHeader("date") ? `Date: ${new Date().toUTCString()}\r\n` : "";
  const staysOpen = response.shouldKeepAlive && (response.useChunkedEncodingByDefault || response.hasHeader("content-length"));
  if (!response.hasHeader("connection")) lines += `Connection: ${staysOpen ? "keep-alive" : "close"}\r\n`;
  response.chunkedEncoding = response._hasBody && /\bchunked\b/i.test(response.getHeader("transfer-encoding"));
  if (!response._hasBody || !response.useChunkedEncodingByDefault || response.hasHeader("content-length") || response.hasHeader("transfer-encoding")) return lines;
  response.chunkedEncoding = response._contentLength === null;
  return `${lines}${response.chunkedEncoding ? "Transfer-Encoding: chunked" : `Content-Length: ${response._contentLength}`}\r\n`;
}

/**
 * Writes what waited for a socket, and returns whether the socket wants more.
 * @param {any} response
 */
function flush(response) {
  let wantsMore = true;
  for (const { data, encoding, callback } of response.outputData.splice(0)) wantsMore = response.socket.write(data, encoding, callback);
  return wantsMore;
}

/**
 * @param {any} response
 * @param {boolean} isFirst
 * @param {string | Uint8Array} chunk
 * @param {boolean} isLast
 * @param {Function | undefined} done
 */
function write(response, isFirst, chunk, isLast, done) {
  const isFramed = response.chunkedEncoding && chunk.length > 0;
  const before = (isFirst ? response._header : "") + (isFramed ? `${Buffer.byteLength(chunk).toString(16)}\r\n` : "");
  const after = (isFramed ? "\r\n" : "") + (isLast && response.chunkedEncoding ? "0\r\n\r\n" : "");
  const output = (response.outputData ??= []);
  if (before) output.push({ data: before, encoding: "latin1" });
  if (chunk.length > 0) output.push({ data: chunk });
  output.push({ data: after, encoding: "latin1", callback: done });
  return !response.socket || flush(response);
}

module.exports = { connectionLines, flush, write };
