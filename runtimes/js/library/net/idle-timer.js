// The timer behind a socket's `timeout` event.
"use strict";

const timers = require("../internal/native.js").group("timers");

const LONGEST_DELAY = 2 ** 31 - 1;

class IdleTimer {
  #onIdle;
  #milliseconds = 0;
  #id = 0;

  /** @param {() => void} onIdle */
  constructor(onIdle) {
    this.#onIdle = onIdle;
  }

  /** 0 turns the timer off. @param {number} milliseconds */
  set(milliseconds) {
    timers.cancel(this.#id);
    this.#milliseconds = Math.min(milliseconds, LONGEST_DELAY);
    this.restart();
  }

  restart() {
    if (this.#milliseconds === 0) return;
    timers.cancel(this.#id);
    this.#id = timers.start(this.#onIdle, this.#milliseconds);
  }
}

module.exports = IdleTimer;
