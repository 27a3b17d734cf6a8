// Watchers of the package's files. Those never change while an instance runs, so the watchers have nothing to report.
"use strict";

const { unsupported } = require("../internal/errors.js");
const EventEmitter = /** @type {any} */ (require("../node/events.js"));

class FSWatcher extends EventEmitter {
  #isClosed = false;

  close() {
    if (!this.#isClosed) process.nextTick(() => this.emit("close"));
    this.#isClosed = true;
  }

  ref() {
    return this;
  }

  unref() {
    return this;
  }
}

/** @param {string} call @param {string} path an absolute one */
module.exports = function watch(call, path) {
  if (!/^\/userfunc\/deployarchive(?:\/|$)/.test(path)) throw unsupported(`fs.${call} outside the package`, "a function is not told of changes; read the file again when it is needed");
  return new FSWatcher();
};
