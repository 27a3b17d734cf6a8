// What the built-in replacements of native addons share. `runtimes/js/modules/src/addons.rs` resolves imports to them.
"use strict";

/**
 * Returns the exports of a module that stands in for an addon's binary, and also for the packages that find one:
 * node-gyp-build, which is called, and node-pre-gyp, whose `find` gives a path that resolves to this module again.
 * @param {object} binding
 */
const asAddon = (binding) => Object.assign(() => binding, binding, { find: () => "./built-in.node" });

/**
 * Does in a later turn of the event loop what the addon would do on another thread.
 * @template T
 * @param {() => T} work
 * @param {(error: unknown, result?: T) => void} callback
 */
function later(work, callback) {
  require("../node/timers.js").setImmediate(() => {
    let result;
    try {
      result = work();
    } catch (error) {
      return callback(error);
    }
    return callback(undefined, result);
  });
}

module.exports = { asAddon, later };
