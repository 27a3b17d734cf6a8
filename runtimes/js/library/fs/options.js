// The options of a call, where a string stands for an encoding.
"use strict";

const errors = () => require("../internal/errors.js");

/** Throws if they are wrong, or if their signal has been aborted. @type {(given: any) => Record<string, any>} */
module.exports = (given) => {
  const options = typeof given === "string" ? { encoding: given } : (given ?? {});
  const { encoding, signal } = options;
  if (encoding && encoding !== "utf8" && encoding !== "buffer" && !Buffer.isEncoding(encoding)) throw errors().wrongValue("encoding", encoding);
  if (signal?.aborted) throw errors().aborted(signal);
  return options;
};
