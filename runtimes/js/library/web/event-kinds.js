// The events that carry data.
"use strict";

const { Event } = require("./event.js");
const { defineAttribute, defineInterface, missing, toUsvString } = require("./webidl.js");

/**
 * Makes a subclass of Event. Each of its attributes is converted from the member of that name in the constructor's options.
 * @param {string} name
 * @param {Record<string, (value: any) => unknown>} attributes
 */
function eventClass(name, attributes) {
  class Kind extends Event {
    #values;

    /** @param {unknown} type @param {any} [init] */
    constructor(type, init = undefined) {
      if (arguments.length < 1) throw missing("type");
      super(type, init);
      this.#values = Object.entries(attributes).map(([key, convert]) => convert(init?.[key]));
    }

    static {
      Object.keys(attributes).forEach((key, index) => defineAttribute(this, key, (event) => event.#values[index], (event, value) => (event.#values[index] = value)));
    }
  }
  defineInterface(Object.defineProperty(Kind, "name", { value: name }));
  return Kind;
}

const text = (value = "") => toUsvString(value);
const nullable = (value = null) => value;

module.exports = {
  CloseEvent: eventClass("CloseEvent", { wasClean: Boolean, code: (value) => value & 0xffff, reason: text }),
  CustomEvent: eventClass("CustomEvent", { detail: nullable }),
  ErrorEvent: eventClass("ErrorEvent", { message: text, error: (value) => value }),
  MessageEvent: eventClass("MessageEvent", { data: nullable, origin: text, lastEventId: text, source: nullable, ports: (value = []) => Object.freeze([...value]) }),
};
