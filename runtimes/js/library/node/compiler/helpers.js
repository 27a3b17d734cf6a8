// What the builder's output for TypeScript calls. Stored packages rely on every member here.
"use strict";

/** @type {WeakMap<object, object>} */
const namespaces = new WeakMap();

/** @type {(module: any) => boolean} */
const isCompiled = (module) => Boolean(module?.__esModule) || module?.[Symbol.toStringTag] === "Module";

/**
 * The type that tsc would record. Without its checker, an imported enum arrives as the enum's object.
 * @param {any} type
 * @returns {unknown}
 */
function recordedType(type) {
  if (Array.isArray(type)) return type.map(recordedType);
  if (typeof type === "function" || type === undefined) return type;
  if (typeof type !== "object" || type === null) return Object;
  // A numeric enum also maps each number back to its name.
  const kinds = new Set(Object.keys(type).filter((key) => Number.isNaN(Number(key))).map((key) => typeof type[key]));
  return (kinds.size === 1 && Reflect.get({ string: String, number: Number }, [...kinds][0])) || Object;
}

module.exports = {
  /**
   * Applies legacy decorators to a class, or to one of its members. A null descriptor stands for the member's own.
   * @param {(Function | undefined)[]} decorators
   * @param {any} target
   * @param {PropertyKey} [key]
   * @param {PropertyDescriptor | null} [descriptor]
   */
  decorate(decorators, target, key, descriptor) {
    if (key === undefined) return decorators.reduceRight((value, decorator) => decorator?.(value) || value, target);
    const own = descriptor === null ? Object.getOwnPropertyDescriptor(target, key) : descriptor;
    const decorated = decorators.reduceRight((/** @type {any} */ value, decorator) => decorator?.(target, key, value) || value, own);
    if (decorated) Object.defineProperty(target, key, decorated);
    return decorated;
  },

  /** @type {(index: number, decorator: Function) => (target: object, key: PropertyKey) => void} */
  decorateParam: (index, decorator) => (target, key) => void decorator(target, key, index),

  /** @type {(key: string, type: unknown) => Function | undefined} */
  decorateMetadata: (key, type) => Reflect.get(Reflect, "metadata")?.(key, recordedType(type)),

  /** @param {Function[]} ofClass */
  decorators: (ofClass) => new (require("../../internal/decorators.js"))(ofClass),

  /** @param {{ exports: object }} module @param {Record<string, () => unknown>} getters */
  defineExports({ exports: target }, getters) {
    Object.defineProperty(target, "__esModule", { value: true });
    for (const [name, read] of Object.entries(getters)) {
      // In a cycle of imports, an export may be read before it is initialised. tsc's output then gives undefined.
      const get = () => {
        try {
          return read();
        } catch {
          return undefined;
        }
      };
      const set = (/** @type {unknown} */ value) => Object.defineProperty(target, name, { value, writable: true });
      Object.defineProperty(target, name, { get, set, enumerable: true, configurable: true });
    }
  },

  /** @param {{ exports: object }} module @param {any} other */
  exportAll({ exports: target }, other) {
    for (const name of Object.keys(other)) {
      if (name !== "default" && !Object.hasOwn(target, name)) Object.defineProperty(target, name, { get: () => other[name], enumerable: true });
    }
  },

  /** @param {any} module */
  defaultOf: (module) => (isCompiled(module) && "default" in module ? module.default : module),

  /**
   * Suits code with `esModuleInterop`, which reads `default`, and code without it, which may call the namespace.
   * @param {any} module
   */
  namespaceOf(module) {
    if (Object(module) !== module) return { default: module };
    if ("default" in module) return module;
    if (!namespaces.has(module)) namespaces.set(module, new Proxy(module, { get: (_, key) => (key === "default" ? module : module[key]) }));
    return namespaces.get(module);
  },

  /** Stands for a module that is imported only for metadata, if it is not installed. @param {any} error @param {string} specifier */
  onlyTypes(error, specifier) {
    if (error?.code !== "MODULE_NOT_FOUND" || !error.message.includes(`'${specifier}'`)) throw error;
    return {};
  },
};
