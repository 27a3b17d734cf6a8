// The default for PORT. Only a server gets it, since another function may use that name for something else, such as a database.
"use strict";

const { loading } = require("../internal/contract.js");

const DEFAULT_PORT = "3000";
const SCRIPT = /\.[cm]?[jt]sx?$/;
const STARTS_SERVER = /\b(?:listen|serve|createServer)\(/;
const READS_PORT = /\benv(?:\.|\[.)PORT\b/;

/** @type {boolean | undefined} */
let mayBeServer;
/** @type {boolean | undefined} */
let readsPort;

/** Sets PORT, unless it has a value. */
function setPort() {
  if (Object.hasOwn(process.env, "PORT") || (process.env.SCISSION_SIGNATURE ?? "server") !== "server") return;
  process.env.PORT = DEFAULT_PORT;
  loading.withdrawPort = () => process.env.PORT === DEFAULT_PORT && delete process.env.PORT;
}

/**
 * Whether any of the user's own scripts has a match.
 * @param {RegExp} pattern
 * @returns {boolean}
 */
function isInSources(pattern, directory = process.cwd()) {
  const fs = require("../node/fs.js");
  return fs.readdirSync(directory, { withFileTypes: true }).some((/** @type {import("node:fs").Dirent} */ entry) => {
    const path = `${directory}/${entry.name}`;
    if (entry.isDirectory()) return entry.name !== "node_modules" && entry.name[0] !== "." && isInSources(pattern, path);
    return entry.isFile() && SCRIPT.test(entry.name) && pattern.test(fs.readFileSync(path, "latin1"));
  });
}

/** Returns PORT to a program that reads it as it loads, before it is known to be a server. */
function offerPort() {
  if (loading.isOver || !(mayBeServer ??= process.env.SCISSION_SIGNATURE === "server" || isInSources(STARTS_SERVER))) return undefined;
  setPort();
  return Object.getOwnPropertyDescriptor(process.env, "PORT")?.value;
}

/** Whether a server can be expected on PORT, because the user has set it or the program reads it. */
const isPortWanted = () => process.env.PORT !== DEFAULT_PORT || (readsPort ??= isInSources(READS_PORT));

module.exports = { isPortWanted, offerPort, setPort };
