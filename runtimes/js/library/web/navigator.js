// navigator, which describes the same Node 22 on Linux as `process` does.
"use strict";

const { INTERNAL, checkInternal, defineInterface } = require("./webidl.js");

class Navigator {
  #languages = Object.freeze(["en-US"]);

  /** @param {symbol} [key] */
  constructor(key = undefined) {
    checkInternal(key);
  }

  get hardwareConcurrency() {
    return 1;
  }

  get language() {
    return this.#languages[0];
  }

  get languages() {
    return this.#languages;
  }

  get userAgent() {
    return "Node.js/22";
  }

  get platform() {
    return "Linux wasm32";
  }
}

defineInterface(Navigator, { shown: [] });

module.exports = { Navigator, navigator: new Navigator(INTERNAL) };
