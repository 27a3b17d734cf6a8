// Event, with no tree to travel through.
"use strict";

const { now } = require("../internal/globals.js");
const { defineConstants, defineInterface, isObject, missing, toDictionary } = require("./webidl.js");

const PHASES = { NONE: 0, CAPTURING_PHASE: 1, AT_TARGET: 2, BUBBLING_PHASE: 3 };
/** The standard makes these read-only, but functions rely on assigning to them. Each has its key in the state. */
const ASSIGNABLE = { type: "type", target: "target", currentTarget: "target", bubbles: "bubbles", cancelable: "cancelable", composed: "composed", timeStamp: "timeStamp", defaultPrevented: "isCanceled" };

/** What a dispatch changes. @type {(event: any) => { type: string, target: unknown, isDispatching: boolean, isStopped: boolean, isPassive: boolean, isTrusted: boolean, isCanceled: boolean }} */
let stateOf;

class Event {
  #state;

  static {
    stateOf = (event) => {
      if (!isObject(event) || !(#state in event)) throw require("../internal/errors.js").wrongType("event", "an instance of Event", event);
      return event.#state;
    };
    for (const [name, key] of Object.entries(ASSIGNABLE)) {
      Object.defineProperty(this.prototype, name, {
        /** @this {Event} @param {unknown} value */
        set(value) {
          Reflect.set(this.#state, key, value);
        },
      });
    }
  }

  /** @param {unknown} type @param {any} [init] */
  constructor(type, init = undefined) {
    if (arguments.length < 1) throw missing("type");
    const name = `${type}`;
    const { bubbles, cancelable, composed } = toDictionary(init);
    this.#state = {
      type: name,
      bubbles: Boolean(bubbles),
      cancelable: Boolean(cancelable),
      composed: Boolean(composed),
      timeStamp: now(),
      /** @type {unknown} */
      target: null,
      isDispatching: false,
      cancelBubble: false,
      isStopped: false,
      isCanceled: false,
      isPassive: false,
      isTrusted: false,
    };
  }

  get type() {
    return this.#state.type;
  }

  get target() {
    return this.#state.target;
  }

  get srcElement() {
    return this.#state.target;
  }

  get currentTarget() {
    return this.#state.isDispatching ? this.#state.target : null;
  }

  get eventPhase() {
    return this.#state.isDispatching ? PHASES.AT_TARGET : PHASES.NONE;
  }

  get bubbles() {
    return this.#state.bubbles;
  }

  get cancelable() {
    return this.#state.cancelable;
  }

  get composed() {
    return this.#state.composed;
  }

  get timeStamp() {
    return this.#state.timeStamp;
  }

  get isTrusted() {
    return this.#state.isTrusted;
  }

  get defaultPrevented() {
    return this.#state.isCanceled;
  }

  get returnValue() {
    return !this.#state.isCanceled;
  }

  set returnValue(value) {
    if (!value) this.#cancel();
  }

  get cancelBubble() {
    return this.#state.cancelBubble;
  }

  set cancelBubble(value) {
    this.#state.cancelBubble ||= Boolean(value);
  }

  #cancel() {
    this.#state.isCanceled ||= this.#state.cancelable && !this.#state.isPassive;
  }

  preventDefault() {
    this.#cancel();
  }

  composedPath() {
    return this.#state.isDispatching ? [this.#state.target] : [];
  }

  stopPropagation() {
    this.#state.cancelBubble = true;
  }

  stopImmediatePropagation() {
    this.#state.cancelBubble = this.#state.isStopped = true;
  }

  /** @param {unknown} type */
  initEvent(type, bubbles = false, cancelable = false) {
    if (arguments.length < 1) throw missing("type");
    if (!this.#state.isDispatching) Object.assign(this.#state, { type: `${type}`, bubbles: Boolean(bubbles), cancelable: Boolean(cancelable) });
  }
}

defineInterface(Event, { shown: ["type", "defaultPrevented", "cancelable", "timeStamp"] });
defineConstants(Event, PHASES);

module.exports = { Event, stateOf };
