// Gives one of Node's modules the members that it lacks here, so that any of them can be imported.
// Such a function throws when it is called. bundle-library.mjs adds the call to each module.
"use strict";

const NO_PROCESSES = "a function cannot start processes or threads";
const NO_SERVERS = "a function serves only HTTP, and Scission handles TLS for it; use http.createServer";

/** @type {Record<string, string | undefined>} */
const REASONS = {
  async_hooks: "use AsyncLocalStorage to follow a request's work",
  child_process: NO_PROCESSES,
  cluster: NO_PROCESSES,
  worker_threads: `${NO_PROCESSES}; for a logger, use a stream in place of a transport`,
  dgram: "a function has TCP sockets, but no UDP",
  dns: "a function can look up only a name's addresses",
  http2: "use fetch or the https client, and http.createServer for a server",
  net: NO_SERVERS,
  tls: NO_SERVERS,
  https: NO_SERVERS,
  zlib: "there is no Zstandard; use gzip or Brotli",
  crypto: "it has no primes, engines, SPKAC or Diffie-Hellman groups; use createECDH to agree on a secret, and createCipheriv to encrypt",
};

/**
 * @param {{ exports: any }} target
 * @param {string} moduleName
 * @param {string[]} functions
 * @param {Record<string, unknown>} constants
 * @param {string[]} absent the functions that must not be found by code that tests for them
 */
module.exports = function complete(target, moduleName, functions, constants, absent) {
  const { exports } = target;
  for (const name of absent) exports[name] ??= undefined;
  for (const name of functions) {
    if (name in exports) continue;
    // Not an arrow, so that classes can extend it.
    exports[name] = function () {
      throw require("./errors.js").unsupported(`${moduleName}.${name}`, REASONS[moduleName.split("/")[0]]);
    };
  }
  for (const name of Object.keys(constants)) if (!(name in exports)) exports[name] = constants[name];
};
