// Express's `sendFile`. It always sends the whole file, which is a valid answer to a conditional or range request.
"use strict";

const fs = require("../node/fs.js");
const path = require("../node/path.js");

/**
 * @typedef {{ root?: string, headers?: Record<string, string>, dotfiles?: string, maxAge?: number | string,
 *   immutable?: boolean, cacheControl?: boolean, start?: number, end?: number }} Options
 */

/** @type {Record<string, number | undefined>} */
const SECONDS = { s: 1, m: 60, h: 3600, d: 86400, w: 604800, y: 31557600 };
const YEAR_SECONDS = 365 * 86400;

/** @param {number | string} age milliseconds, or text such as `1d` or `2 hours` */
function secondsOf(age) {
  const [, count, unit] = /^([\d.]+) *(?:ms|msec\w*|milli\w*|([smhdwy])[a-z]*)?$/.exec(String(age).toLowerCase()) ?? [];
  return Math.min(Math.floor(unit ? Number(count) * (SECONDS[unit] ?? 0) : Number(count ?? 0) / 1000), YEAR_SECONDS);
}

/**
 * @param {any} response
 * @param {string} file
 * @param {Options} options
 * @param {((error?: Error) => void) | undefined} done
 */
module.exports = function sendFile(response, file, options, done) {
  const { root, headers = {}, dotfiles = "ignore", maxAge = 0, start = 0, end = Infinity } = options;
  if (!root && !path.isAbsolute(file)) throw new TypeError("path must be absolute or specify root to res.sendFile");
  /** @param {number} status @param {string} [code] */
  const refuse = (status, code) => {
    if (done) queueMicrotask(() => done(Object.assign(new Error(`Cannot send ${file}`), { status, statusCode: status, code })));
    else response.sendStatus(status);
  };
  const segments = (root ? path.normalize(`./${file}`) : file).split("/");
  if (segments.includes("..")) return refuse(403);
  if (dotfiles !== "allow" && segments.some((/** @type {string} */ name) => name.length > 1 && name[0] === ".")) return refuse(dotfiles === "deny" ? 403 : 404);
  const full = path.join(root ?? "/", file);
  const found = fs.statSync(full, { throwIfNoEntry: false });
  if (!found?.isFile()) return refuse(404, found ? "EISDIR" : "ENOENT");

  for (const [name, value] of Object.entries(headers)) response.setHeader(name, value);
  if (!response.hasHeader("content-type")) response.type(path.basename(full));
  if (options.cacheControl !== false && !response.hasHeader("cache-control")) {
    response.set("cache-control", `public, max-age=${secondsOf(maxAge)}${options.immutable ? ", immutable" : ""}`);
  }
  if (done) response.once("finish", done);
  response.set("content-length", Math.max(Math.min(found.size, end + 1) - start, 0)).send(fs.createReadStream(full, { start, end }));
};
