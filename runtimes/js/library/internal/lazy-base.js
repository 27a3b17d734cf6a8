// Lets a class extend an expensive base class, such as a stream, that is loaded only if it is used.
"use strict";

/**
 * The first use of any method or property named here turns the object into an instance of the base class.
 * @param {Function} derived
 * @param {() => Function} loadBase
 * @param {PropertyKey[]} members
 * @param {(instance: any, base: any) => void} initialize
 */
module.exports = function inheritLazily(derived, loadBase, members, initialize) {
  const initialized = new WeakSet();
  /** @param {any} instance */
  const baseOf = (instance) => {
    const base = loadBase();
    if (Object.getPrototypeOf(derived.prototype) !== base.prototype) Object.setPrototypeOf(derived.prototype, base.prototype);
    if (!initialized.has(instance)) {
      initialized.add(instance);
      initialize(instance, base);
    }
    return base.prototype;
  };
  for (const member of members) {
    Object.defineProperty(derived.prototype, member, {
      configurable: true,
      get() {
        return Reflect.get(baseOf(this), member, this);
      },
      set(value) {
        Object.defineProperty(this, member, { value, writable: true, configurable: true });
      },
    });
  }
};
