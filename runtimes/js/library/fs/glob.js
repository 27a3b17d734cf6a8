// Finds the files that match patterns.
"use strict";

const { Minimatch, braceExpand, unescape } = require("minimatch");

const { wrongType } = require("../internal/errors.js");
const paths = require("../node/path.js");
const calls = require("./calls.js");
const { Dirent } = require("./stats.js");

const SYNTAX = { nocomment: true, nonegate: true, optimizationLevel: 2, windowsPathsNoEscape: true };

/** @param {unknown} pattern @returns {(path: string) => boolean} */
function matcher(pattern, windows = false) {
  if (typeof pattern !== "string") throw wrongType("pattern", "of type string", pattern);
  const compiled = new Minimatch(pattern, { ...SYNTAX, platform: windows ? "win32" : "linux" });
  return (path) => compiled.match(path);
}

/** Splits a pattern without braces into the directory where it starts, and the rest. @param {string} pattern */
function split(pattern) {
  const parts = pattern.split("/");
  const magic = parts.findIndex((part) => new Minimatch(part, SYNTAX).hasMagic() || part === "**");
  const fixed = magic < 0 ? parts.length : magic;
  return [unescape(parts.slice(0, fixed).join("/"), SYNTAX) || (pattern[0] === "/" ? "/" : ""), parts.slice(fixed).join("/")];
}

/** @param {string} directory @returns {any[]} */
function list(directory) {
  try {
    return calls.readdir(directory, { withFileTypes: true });
  } catch {
    return [];
  }
}

/**
 * @param {string | string[]} patterns
 * @param {{ cwd?: string | URL, exclude?: string[] | ((entry: any) => boolean), withFileTypes?: boolean }} options
 */
function* glob(patterns, { cwd = ".", exclude = [], withFileTypes = false } = {}) {
  const root = cwd instanceof URL ? require("../node/url.js").fileURLToPath(cwd) : cwd;
  const excluded = Array.isArray(exclude) ? exclude.map((pattern) => matcher(pattern)) : [];
  const seen = new Set();

  for (const pattern of [patterns].flat().flatMap((whole) => (matcher(whole), braceExpand(whole)))) {
    const matches = matcher(pattern.replace(/^(?:\.\/)+(?=.)/, ""));
    const [base, rest] = split(pattern);

    /** @param {string} path @param {any} entry @param {number} depth @returns {Generator<any>} */
    const visit = function* (path, entry, depth) {
      const result = withFileTypes ? entry : path;
      if (excluded.some((test) => test(path)) || (typeof exclude === "function" && exclude(result))) return;
      const isMatch = path === "." ? pattern === "**" || pattern === "." : matches(path) || (entry.isDirectory() && matches(`${path}/`) && /\/(?:\*\*)?$/.test(pattern));
      if (isMatch && !seen.has(path)) yield (seen.add(path), result);
      // As in Node, `**` follows no link, so that a cycle ends.
      if (depth === 0 || !(entry.isDirectory() || (entry.isSymbolicLink() && (depth < Infinity || path === start)))) return;
      for (const child of list(paths.resolve(root, path))) yield* visit(paths.join(path, child.name), child, depth - 1);
    };

    const start = paths.join(base, ".");
    const full = paths.resolve(root, start);
    const found = calls.lstat(full, { throwIfNoEntry: false });
    const depth = rest.includes("**") ? Infinity : rest.split("/").filter(Boolean).length;
    if (found) yield* visit(start, new Dirent(paths.basename(full), found.mode, paths.dirname(full)), depth);
  }
}

module.exports = { glob, matcher };
