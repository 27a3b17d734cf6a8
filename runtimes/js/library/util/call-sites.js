// The frames of the user's code that are on the stack.
"use strict";

const { checkType, integer } = require("../internal/errors.js");

const MOST_FRAMES = 200;

/** @param {any} frameCount @param {any} [options] */
module.exports = function getCallSites(frameCount = 10, options = undefined) {
  if (options === undefined && typeof frameCount === "object") [frameCount, options] = [10, frameCount];
  if (options !== undefined) checkType("options", options, "object");
  integer("frameCount", frameCount, 1, MOST_FRAMES);
  const { prepareStackTrace, stackTraceLimit } = Error;
  Object.assign(Error, { prepareStackTrace: (/** @type {unknown} */ _, /** @type {unknown} */ frames) => frames, stackTraceLimit: MOST_FRAMES });
  /** @type {NodeJS.CallSite[]} */
  const frames = /** @type {any} */ (new Error().stack);
  Object.assign(Error, { prepareStackTrace, stackTraceLimit });
  // Inside `prepareStackTrace`, the engine does not call it again.
  if (!Array.isArray(frames)) return [];
  // The library's own frames have no file.
  return frames.filter((frame) => frame.getFileName() && Number(frame.getLineNumber()) > 0).slice(0, frameCount).map((frame) => {
    const scriptName = String(frame.getFileName());
    const [lineNumber, column] = [frame.getLineNumber(), frame.getColumnNumber()];
    return { __proto__: null, functionName: frame.getFunctionName() ?? "", scriptName, lineNumber, columnNumber: column, column };
  });
};
