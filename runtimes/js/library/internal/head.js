// The parts of a request's head, which is lines: the method, the URL, and then the headers.
"use strict";

/** @param {string} head */
module.exports = function splitHead(head) {
  const methodEnd = head.indexOf("\n");
  const urlEnd = head.indexOf("\n", methodEnd + 1);
  return { method: head.slice(0, methodEnd), url: head.slice(methodEnd + 1, urlEnd), headers: head.slice(urlEnd + 1) };
};
