// From Node's TLS options to the handle of one of the host's configs.
"use strict";

const native = require("../internal/native.js");
const { decode } = require("../internal/bytes.js");
const { warnOnce } = require("../internal/errors.js");
const { SecureContext } = require("./context.js");
const { tlsError } = require("./errors.js");

const tls = native.group("tls");

/** Configs count against the memory limit, and a function seldom has more than a few kinds of server. */
const MAX_CONFIGS = 16;

/** By their settings, least recently used first. @type {Map<string, { handle: number, close(): void }>} */
const configs = new Map();
/** @type {string | undefined} */
let extraRoots;

/** As in Node, the variable counts only if the function started with it, and a missing file is only a warning. */
function readExtraRoots() {
  const path = native.group("process").variables().find(([name]) => name === "NODE_EXTRA_CA_CERTS")?.[1];
  try {
    return path ? String(require("../node/fs.js").readFileSync(path, "utf8")) : "";
  } catch (error) {
    warnOnce("NODE_EXTRA_CA_CERTS", `is ignored: ${/** @type {Error} */ (error).message}`);
    return "";
  }
}

/** The authorities that NODE_EXTRA_CA_CERTS names, in PEM. */
const extraAuthorities = () => (extraRoots ??= readExtraRoots());

/** As in Node, the option overrides the variable even if it is undefined. @param {{ rejectUnauthorized?: unknown }} options */
const verifies = (options) => ("rejectUnauthorized" in options ? options.rejectUnauthorized !== false : process.env.NODE_TLS_REJECT_UNAUTHORIZED !== "0");

/**
 * @param {any} options
 * @param {boolean} checksName
 * @returns {import("../internal/native.js").TlsSettings}
 */
function settingsOf(options, checksName) {
  const { roots, addedRoots, identity, versions } = SecureContext.contentsOf(options);
  return {
    systemRoots: roots === undefined,
    roots: (roots ?? extraAuthorities()) + addedRoots,
    verification: verifies(options) ? (checksName ? "chain-and-name" : "chain") : "none",
    minVersion: versions[0],
    maxVersion: versions[versions.length - 1],
    ...identity,
  };
}

/** Whether the options ask for what the host does without a config. @param {any} options */
function isDefault(options) {
  const { systemRoots, roots, verification, privateKey, minVersion, maxVersion } = settingsOf(options, true);
  return systemRoots && !roots && verification !== "none" && !privateKey && minVersion !== maxVersion;
}

/**
 * The handle may close at a later call, so use it at once.
 * @param {any} options
 * @param {boolean} checksName
 */
function configFor(options, checksName) {
  const settings = settingsOf(options, checksName);
  const key = Object.values(settings).map((value) => (value instanceof Uint8Array ? decode(value, "hex") : value)).join("\0");
  const config = configs.get(key) ?? create(settings);
  configs.delete(key);
  configs.set(key, config);
  if (configs.size > MAX_CONFIGS) {
    const [[oldest, { close }]] = configs;
    configs.delete(oldest);
    close();
  }
  return config.handle;
}

/** @param {import("../internal/native.js").TlsSettings} settings */
function create(settings) {
  try {
    const handle = tls.config(settings);
    return { handle, close: tls.closer(handle) };
  } catch (failure) {
    throw tlsError(failure);
  }
}

module.exports = { configFor, extraAuthorities, isDefault, verifies };
