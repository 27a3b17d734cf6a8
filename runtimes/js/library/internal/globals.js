// The globals that Node has and QuickJS lacks. Each loads its module when it is first read.
"use strict";

/**
 * @param {string[]} names
 * @param {(name: string) => unknown} load
 */
function lazily(names, load, enumerable = false) {
  for (const name of names) {
    /** @param {unknown} value */
    const set = (value) => {
      Object.defineProperty(globalThis, name, { value, writable: true, configurable: true });
      return value;
    };
    Object.defineProperty(globalThis, name, { get: () => set(load(name)), set, enumerable, configurable: true });
  }
}

/** @type {(load: () => any) => (name: string) => unknown} */
const from = (load) => (name) => load()[name];

/**
 * QuickJS ignores the locale and the options of these methods.
 * @param {object} prototype
 * @param {string[]} methods
 */
function localize(prototype, methods) {
  for (const method of methods) {
    // A method takes its name from its key, which costs less than defining one.
    const { [method]: value } = {
      /** @param {unknown[]} values */
      [method](...values) {
        return require("../web/locale.js")(prototype, method, this, values);
      },
    };
    Object.defineProperty(prototype, method, { value, writable: true, configurable: true });
  }
}

for (const Kind of [Number, BigInt, Array, Object.getPrototypeOf(Uint8Array)]) localize(Kind.prototype, ["toLocaleString"]);
localize(Date.prototype, ["toLocaleString", "toLocaleDateString", "toLocaleTimeString"]);
for (const method of /** @type {const} */ (["toString", "toTimeString"])) {
  // QuickJS leaves out the zone's name.
  const withoutName = Date.prototype[method];
  const { [method]: value } = {
    /** @this {Date} */
    [method]() {
      const text = withoutName.call(this);
      return text === "Invalid Date" ? text : `${text} (${require("../intl/dates/zone-names.js").localZoneName(Date.prototype.getTime.call(this))})`;
    },
  };
  Date.prototype[method] = value;
}
localize(String.prototype, ["localeCompare", "toLocaleLowerCase", "toLocaleUpperCase"]);
Object.defineProperty(Reflect.get(String.prototype, "localeCompare"), "length", { value: 1 });

const weakClasses = { WeakRef, FinalizationRegistry };
lazily(Object.keys(weakClasses), from(() => require("./weak.js")(weakClasses)));

// The library reads the engine's clock through `now`, which loads nothing and which fake timers do not replace.
module.exports = { lazily, now: performance.now };

globalThis.global = globalThis;
Math.random = require("./native.js").random;
lazily(["console"], () => require("../node/console.js"));
lazily(["process"], () => require("../node/process.js"));
lazily(["Buffer"], from(() => require("../node/buffer.js")));
lazily(["URL"], from(() => require("../web/url.js")));
lazily(["URLSearchParams"], from(() => require("../web/search-params.js")));
lazily(
  ["setTimeout", "setInterval", "setImmediate", "clearTimeout", "clearInterval", "clearImmediate"],
  from(() => require("../node/timers.js")),
  true,
);
lazily(["fetch"], from(() => require("../web/fetch.js")), true);
lazily(["WebSocket"], from(() => require("../web/websocket.js")));
lazily(["Headers"], from(() => require("../web/headers.js")));
lazily(["Request"], from(() => require("../web/request.js")));
lazily(["Response"], from(() => require("../web/response.js")));
lazily(["FormData"], from(() => require("../web/form-data.js")));
lazily(["BroadcastChannel", "MessageChannel", "MessagePort"], from(() => require("../web/messages.js")));
lazily(["Blob", "File"], from(() => require("../web/blob.js")));
lazily(["TextEncoder", "TextDecoder"], from(() => require("../web/encoding.js")));
lazily(["Atomics"], () => require("./atomics.js"));
lazily(["WebAssembly"], () => require("../wasm/namespace.js"));
lazily(["Intl"], () => require("../intl/namespace.js"));
lazily(["structuredClone"], from(() => require("../web/structured-clone.js")), true);
lazily(["crypto", "Crypto", "CryptoKey", "SubtleCrypto"], from(() => require("../web/crypto.js")));
lazily(["AbortController", "AbortSignal"], from(() => require("../web/abort.js")));
lazily(["Event"], from(() => require("../web/event.js")));
lazily(["EventTarget"], from(() => require("../web/events.js")));
lazily(["CloseEvent", "CustomEvent", "MessageEvent"], from(() => require("../web/event-kinds.js")));
lazily(["navigator"], from(() => require("../web/navigator.js")), true);
lazily(["Navigator"], from(() => require("../web/navigator.js")));
lazily(["performance"], from(() => require("../performance/performance.js")), true);
lazily(["", "Entry", "Mark", "Measure", "Observer", "ObserverEntryList", "ResourceTiming"].map((kind) => `Performance${kind}`), from(() => require("../node/perf_hooks.js")));
lazily(
  [
    ...["Readable", "Writable", "Transform", "Compression", "Decompression", "TextEncoder", "TextDecoder"].map((kind) => `${kind}Stream`),
    ...["BYOBReader", "BYOBRequest", "DefaultController", "DefaultReader"].map((part) => `ReadableStream${part}`),
    "ReadableByteStreamController",
    "TransformStreamDefaultController",
    "WritableStreamDefaultController",
    "WritableStreamDefaultWriter",
    "ByteLengthQueuingStrategy",
    "CountQueuingStrategy",
  ],
  from(() => require("../node/stream/web.js")),
);
