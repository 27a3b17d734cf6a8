// The `Intl` object. Each class loads when it is first read.
"use strict";

const sharedData = (/** @type {string} */ section) => require("./data.js").sharedData(section);

/** @type {Record<string, () => string[]>} */
const SUPPORTED_VALUES = {
  calendar: () => sharedData("calendar-names"),
  collation: () => require("./collations.js").allCollations(),
  currency: () => sharedData("currency-codes"),
  numberingSystem: () => Object.keys(sharedData("digits")),
  timeZone: () => Object.values(sharedData("zones-by-region")).flat(),
  unit: () => sharedData("unit-names"),
};

const functions = {
  /** @param {unknown} locales */
  getCanonicalLocales: (locales) => require("./tags.js").canonicalizeLocaleList(locales),
  /** @param {unknown} key */
  supportedValuesOf(key) {
    const name = `${key}`;
    if (!Object.hasOwn(SUPPORTED_VALUES, name)) throw new RangeError(`Invalid key : ${name}`);
    return SUPPORTED_VALUES[name]().toSorted();
  },
};

/** @type {Record<string, () => any>} */
const MODULES = {
  getCanonicalLocales: () => functions,
  supportedValuesOf: () => functions,
  DateTimeFormat: () => require("./date-time-format.js"),
  NumberFormat: () => require("./number-format.js"),
  Collator: () => require("./collator.js"),
  PluralRules: () => require("./plural-rules.js"),
  RelativeTimeFormat: () => require("./relative-time-format.js"),
  ListFormat: () => require("./list-format.js"),
  Locale: () => require("./locale.js"),
  DisplayNames: () => require("./display-names.js"),
  Segmenter: () => require("./segmenter.js"),
};

const namespace = Object.defineProperty({}, Symbol.toStringTag, { value: "Intl", configurable: true });

for (const [name, load] of Object.entries(MODULES)) {
  /** @param {unknown} value */
  const set = (value) => {
    // This leaves the accessor in place if the object has been frozen.
    Reflect.defineProperty(namespace, name, { value, writable: true });
    return value;
  };
  Object.defineProperty(namespace, name, { get: () => set(load()[name]), set, configurable: true });
}

module.exports = namespace;
