// The default for PORT. Only a server gets it, since another function may use that name for something else, such as a database.
"use strict";

const { loading } = require("../internal/contract.js");
const native = require("../internal/native.js");

const DEFAULT_PORT = "3000";
const SCRIPT = /\.[cm]?[jt]sx?$/;
/** A `listen` that is given a name is a database client's. The servers of ws and socket.io listen if they are given a port. */
const STARTS_SERVER = /\b(?:listen|serve|createServer)\((?!\s*["'`])|Server\(\s*(?:\{[^}]*?|[^,{)]*?)\b(?:port|PORT)\b/;
const READS_PORT = /\benv(?:\.|\[.)PORT\b/;

const fs = () => require("../node/fs.js");

/** The files that `showsServer` has read. */
const searched = new Set();
/** @type {boolean | undefined} */
let readsPort;

/** Sets PORT, unless it has a value. */
function setPort() {
  if (Object.hasOwn(process.env, "PORT") || (process.env.SCISSION_SIGNATURE ?? "server") !== "server") return;
  process.env.PORT = DEFAULT_PORT;
  loading.withdrawPort = () => process.env.PORT === DEFAULT_PORT && delete process.env.PORT;
}

/** @param {RegExp} pattern @param {string} path */
const hasMatch = (pattern, path) => SCRIPT.test(path) && fs().existsSync(path) && pattern.test(fs().readFileSync(path, "latin1"));

/** Whether one of the user's own files that has loaded, or is running, seems to start a server. */
function showsServer() {
  const running = [...String(new Error().stack).matchAll(/([^\s(]+):\d+:\d+/g)].map(([, file]) => file);
  const files = [...running, ...Object.keys(native.requireFor("").cache)].filter((file) => !file.includes("node_modules/") && !searched.has(file));
  return files.some((file) => searched.add(file) && hasMatch(STARTS_SERVER, file));
}

/** Returns PORT to a program that reads it as it loads, before it is known to be a server. */
function offerPort() {
  if (loading.isOver || !(process.env.SCISSION_SIGNATURE === "server" || showsServer())) return undefined;
  setPort();
  return Object.getOwnPropertyDescriptor(process.env, "PORT")?.value;
}

/**
 * Whether any of the user's own scripts reads PORT.
 * @param {string} directory
 * @returns {boolean}
 */
const hasReader = (directory) =>
  fs().readdirSync(directory, { withFileTypes: true }).some((/** @type {import("node:fs").Dirent} */ entry) => {
    const path = `${directory}/${entry.name}`;
    return entry.isDirectory() ? entry.name !== "node_modules" && entry.name[0] !== "." && hasReader(path) : hasMatch(READS_PORT, path);
  });

/** Whether a server can be expected on PORT, because the user has set it or the program reads it. */
const isPortWanted = () => process.env.PORT !== DEFAULT_PORT || (readsPort ??= hasReader(process.cwd()));

module.exports = { isPortWanted, offerPort, setPort };
