// TLS clients. Each part loads on first use.
"use strict";

const context = () => require("../tls/context.js");
/** @param {string} name */
const warnOfFetch = (name) => require("../internal/errors.js").warnOnce(`Setting tls.${name}`, "has no effect on the global fetch; use https or undici");
/** @type {Function | undefined} */
let replacedCheck;

module.exports = {
  DEFAULT_ECDH_CURVE: "auto",
  get DEFAULT_MAX_VERSION() {
    return context().defaults.maxVersion;
  },
  set DEFAULT_MAX_VERSION(version) {
    context().defaults.maxVersion = version;
  },
  get DEFAULT_MIN_VERSION() {
    return context().defaults.minVersion;
  },
  set DEFAULT_MIN_VERSION(version) {
    context().defaults.minVersion = version;
  },
  get DEFAULT_CIPHERS() {
    return context().defaults.ciphers ?? require("../tls/ciphers.js").SUITES.join(":");
  },
  set DEFAULT_CIPHERS(list) {
    warnOfFetch("DEFAULT_CIPHERS");
    context().defaults.ciphers = list;
  },
  get checkServerIdentity() {
    return replacedCheck ?? require("../tls/identity.js").checkServerIdentity;
  },
  set checkServerIdentity(check) {
    warnOfFetch("checkServerIdentity");
    replacedCheck = check;
  },
  connect: (/** @type {any[]} */ ...values) => require("../tls/socket.js").connect(...values),
  createSecureContext: (/** @type {object} */ options) => new (context().SecureContext)(options ?? {}),
  getCiphers: () => require("../tls/ciphers.js").SUITES.map((name) => name.toLowerCase()).sort(),
};

require("../internal/lazy-members.js")(module.exports, {
  SecureContext: () => context().SecureContext,
  TLSSocket: () => require("../tls/socket.js").TLSSocket,
  getCACertificates: () => require("../tls/authorities.js").getCACertificates,
  rootCertificates: () => require("../tls/authorities.js").rootCertificates,
});
