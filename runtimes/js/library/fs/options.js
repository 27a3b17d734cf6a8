// The options of a call, where a string stands for an encoding.
"use strict";

/** @type {(options: any) => Record<string, any>} */
module.exports = (options) => (typeof options === "string" ? { encoding: options } : (options ?? {}));
