// TLS clients. Each part loads on first use.
"use strict";

const context = () => require("../tls/context.js");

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
  checkServerIdentity: (/** @type {string} */ host, /** @type {object} */ certificate) => require("../tls/identity.js").checkServerIdentity(host, certificate),
  connect: (/** @type {any[]} */ ...values) => require("../tls/socket.js").connect(...values),
  createSecureContext: (/** @type {object} */ options) => new (context().SecureContext)(options ?? {}),
  getCiphers: () => require("../tls/ciphers.js").SUITES.map((name) => name.toLowerCase()).sort(),
};

require("../internal/lazy-members.js")(module.exports, {
  DEFAULT_CIPHERS: () => require("../tls/ciphers.js").SUITES.join(":"),
  SecureContext: () => context().SecureContext,
  TLSSocket: () => require("../tls/socket.js").TLSSocket,
  getCACertificates: () => require("../tls/authorities.js").getCACertificates,
  rootCertificates: () => require("../tls/authorities.js").rootCertificates,
});
