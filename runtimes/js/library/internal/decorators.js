// Applies one class's standard decorators. The builder rewrites the class to call these methods, and stored packages rely on them.
"use strict";

/**
 * @typedef {object} Member
 * @property {"method" | "getter" | "setter" | "field" | "accessor"} kind
 * @property {boolean} isStatic
 * @property {Function[]} decorators
 * @property {any} name
 * @property {any} key where the class defines it, which for a private member is a symbol
 * @property {Record<string, Function> | undefined} privateAccess
 * @property {any} [descriptor]
 * @property {Function[]} initializers the functions that a field's first value goes through
 * @property {Function[]} added what `addInitializer` was given
 */

/** The key of the empty methods whose computed names evaluate the decorators. */
const PLACEHOLDER = Symbol("placeholder");
const DESCRIPTOR_PARTS = { method: "value", getter: "get", setter: "set" };

/** @type {(member: Member) => boolean} */
const isField = ({ kind }) => kind === "field" || kind === "accessor";

/** @param {any} value */
function optionalFunction(value) {
  if (value !== undefined && typeof value !== "function") throw new TypeError("Function expected");
  return value;
}

/** @type {(initializers: Function[], target: unknown) => void} */
const runAll = (initializers, target) => initializers.forEach((initializer) => initializer.call(target));

/**
 * @param {Function} decorator
 * @param {unknown} value
 * @param {object} context
 * @param {Function[]} added
 */
function call(decorator, value, context, added) {
  let isOver = false;
  /** @param {unknown} initializer */
  const addInitializer = (initializer) => {
    if (isOver) throw new TypeError("Cannot add initializers after decoration has completed");
    added.push(optionalFunction(initializer ?? null));
  };
  const result = decorator(value, { ...context, addInitializer });
  isOver = true;
  return result;
}

/** @param {Member} member */
function accessOf({ kind, key, privateAccess }) {
  /** @type {Record<string, Function>} */
  const { has, get, set } = privateAccess ?? {
    has: (/** @type {object} */ target) => key in target,
    get: (/** @type {any} */ target) => target[key],
    set: (/** @type {any} */ target, /** @type {unknown} */ value) => void (target[key] = value),
  };
  return { has, ...(kind !== "setter" && { get }), ...(kind !== "method" && kind !== "getter" && { set }) };
}

/**
 * @param {Member} member
 * @param {any} home the class or its prototype
 * @param {object} metadata
 */
function decorateMember(member, home, metadata) {
  const { kind, key, name, privateAccess, initializers } = member;
  const descriptor = (member.descriptor = kind === "field" ? {} : /** @type {any} */ (Object.getOwnPropertyDescriptor(home, key)));
  if (privateAccess && descriptor.value) Object.defineProperty(descriptor.value, "name", { value: name });
  for (const decorator of member.decorators.toReversed()) {
    const context = { kind, name, static: member.isStatic, private: Boolean(privateAccess), access: accessOf(member), metadata };
    if (kind === "field") {
      initializers.unshift(optionalFunction(call(decorator, undefined, context, member.added)));
    } else if (kind === "accessor") {
      const result = call(decorator, { get: descriptor.get, set: descriptor.set }, context, member.added);
      if (result !== undefined && (typeof result !== "object" || result === null)) throw new TypeError("Object expected");
      for (const part of ["get", "set"]) descriptor[part] = optionalFunction(result?.[part]) ?? descriptor[part];
      initializers.unshift(optionalFunction(result?.init));
    } else {
      const part = DESCRIPTOR_PARTS[kind];
      descriptor[part] = optionalFunction(call(decorator, descriptor[part], context, member.added)) ?? descriptor[part];
    }
  }
  if (privateAccess) delete home[key];
  else if (kind !== "field") Object.defineProperty(home, key, descriptor);
}

module.exports = class Decorators {
  #ofClass;
  /** @type {Member[]} */
  #members = [];
  /** @type {Function[]} */
  #added = [];
  /** What the class's decorators returned. @type {any} */
  #class;

  /** @param {Function[]} ofClass */
  constructor(ofClass) {
    this.#ofClass = ofClass;
  }

  /**
   * @param {Member["kind"]} kind
   * @param {boolean} isStatic
   * @param {Function[]} decorators
   * @param {string | undefined} name undefined if `setKey` follows
   * @param {Member["privateAccess"]} privateAccess
   */
  add(kind, isStatic, decorators, name, privateAccess) {
    this.#members.push({ kind, isStatic, decorators, name, key: privateAccess ? Symbol(name) : name, privateAccess, initializers: [], added: [] });
    return PLACEHOLDER;
  }

  /** @param {number} index @param {any} key */
  setKey(index, key) {
    const member = this.#members[index];
    return (member.name = member.key = Reflect.ownKeys({ [key]: true })[0]);
  }

  /** @param {number} index */
  keyOf(index) {
    return this.#members[index].key;
  }

  /** @param {number} index */
  descriptor(index) {
    return this.#members[index].descriptor;
  }

  /**
   * Runs before the static fields are defined, and returns the decorated class.
   * @param {any} original
   * @param {string} name
   */
  apply(original, name) {
    delete original[PLACEHOLDER];
    if (typeof original.name === "string") Object.defineProperty(original, "name", { value: name });
    const metadataKey = Symbol.metadata ?? Symbol.for("Symbol.metadata");
    const metadata = Object.create(Object.getPrototypeOf(original)[metadataKey] ?? null);
    const rank = (/** @type {Member} */ member) => 2 * Number(member.kind === "field") + Number(!member.isStatic);
    for (const member of this.#members.toSorted((one, other) => rank(one) - rank(other))) {
      decorateMember(member, member.isStatic ? original : original.prototype, metadata);
    }
    this.#class = original;
    for (const decorator of this.#ofClass.toReversed()) {
      this.#class = optionalFunction(call(decorator, this.#class, { kind: "class", name, metadata }, this.#added)) ?? this.#class;
    }
    if (this.#ofClass.length > 0 || this.#members.some(({ decorators }) => decorators.length > 0)) {
      Object.defineProperty(this.#class, metadataKey, { value: metadata, enumerable: true, configurable: true, writable: true });
    }
    for (const member of this.#members) if (member.isStatic && !isField(member)) runAll(member.added, this.#class);
    return this.#class;
  }

  /** Runs before an instance's fields are defined. @param {object} instance */
  initialize(instance) {
    for (const member of this.#members) if (!member.isStatic && !isField(member)) runAll(member.added, instance);
  }

  /** @param {number} index @param {object} target @param {unknown} value */
  initialValue(index, target, value) {
    const { initializers, isStatic } = this.#members[index];
    return initializers.reduce((last, initializer) => (initializer ? initializer.call(isStatic ? this.#class : target, last) : last), value);
  }

  /** Runs once a field has been defined. @param {number} index @param {object} target */
  defined(index, target) {
    const { added, isStatic } = this.#members[index];
    runAll(added, isStatic ? this.#class : target);
  }

  finish() {
    runAll(this.#added, this.#class);
  }
};
