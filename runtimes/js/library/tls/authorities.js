// The lists of trusted authorities that `node:tls` shows, in PEM.
"use strict";

const native = require("../internal/native.js");

/** @param {Uint8Array} der */
const pemOf = (der) => `-----BEGIN CERTIFICATE-----\n${native.group("codec").decode(der, "base64").replace(/.{1,64}/g, "$&\n")}-----END CERTIFICATE-----`;

/** @type {string[]} */
const systemRoots = [];

/** Importing `node:tls` reads each of its members, so the list is filled only when something looks into it. */
const rootCertificates = new Proxy(
  systemRoots,
  Object.fromEntries(
    /** @type {const} */ (["defineProperty", "get", "getOwnPropertyDescriptor", "has", "isExtensible", "ownKeys", "preventExtensions"]).map((trap) => [
      trap,
      (/** @type {unknown[]} */ ...values) => {
        if (!Object.isFrozen(systemRoots)) Object.freeze(Object.assign(systemRoots, native.group("tls").systemRoots().map(pemOf)));
        return Reflect.apply(Reflect[trap], undefined, values);
      },
    ]),
  ),
);

function getCACertificates(type = "default") {
  const extra = () => require("./config.js").extraAuthorities().match(/-----BEGIN CERTIFICATE-----[^]*?-----END CERTIFICATE-----\n?/g) ?? [];
  if (type === "default") return [...rootCertificates, ...extra()];
  if (type === "bundled" || type === "system") return rootCertificates;
  if (type === "extra") return extra();
  throw require("../internal/errors.js").wrongValue("type", type);
}

module.exports = { getCACertificates, rootCertificates };
