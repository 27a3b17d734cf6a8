// Stand-ins for the members of node:crypto that most functions never use. Getters would not keep them from loading, since
// an ES import reads every member.
"use strict";

/**
 * Each name with a capital letter is a class, and each other name is a function.
 * @param {() => any} load
 * @param {string[]} names
 * @returns {Record<string, any>}
 */
module.exports = function deferred(load, names) {
  /** @param {string} name */
  function standIn(name) {
    if (name[0] >= "a") return { [name]: (/** @type {unknown[]} */ ...values) => load()[name](...values) }[name];
    return new Proxy({ [name]: function () {} }[name], {
      apply: (_, __, values) => Reflect.construct(load()[name], values),
      construct: (_, values, derived) => Reflect.construct(load()[name], values, derived),
      get: (_, member) => load()[name][member],
    });
  }
  return Object.fromEntries(names.map((name) => [name, standIn(name)]));
};
