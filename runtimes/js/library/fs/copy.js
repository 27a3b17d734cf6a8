// `cp`, which copies a tree.
"use strict";

const { coded } = require("../internal/errors.js");
const paths = require("../node/path.js");

/**
 * Yields each of the filter's answers, and is resumed with its value, so that the caller may wait for it.
 * @param {Record<string, (...values: any[]) => any>} calls
 * @param {string} source
 * @param {string} destination
 * @param {Record<string, any>} options
 * @returns {Generator<unknown, void, unknown>}
 */
module.exports = function* copy(calls, source, destination, options) {
  const { dereference, errorOnExist, filter, force = true, mode, preserveTimestamps, recursive, verbatimSymlinks } = options;
  /** @type {(code: string, why: string) => Error} */
  const refusal = (code, why) => Object.assign(coded(Error, code, `Cannot copy '${source}' to '${destination}': ${why}`), { name: "SystemError", syscall: "cp" });
  if (filter && !(yield filter(source, destination))) return;
  const stat = dereference ? calls.stat : calls.lstat;
  const [found, existing] = [stat(source), stat(destination, { throwIfNoEntry: false })];
  if (existing && found.isDirectory() && !existing.isDirectory()) throw refusal("ERR_FS_CP_DIR_TO_NON_DIR", "a directory cannot replace a file");
  if (existing?.isDirectory() && !found.isDirectory()) throw refusal("ERR_FS_CP_NON_DIR_TO_DIR", "a file cannot replace a directory");
  if (`${paths.resolve(destination)}/`.startsWith(`${paths.resolve(source)}/`)) throw refusal("ERR_FS_CP_EINVAL", "the destination is the source, or is inside it");
  if (found.isDirectory()) {
    if (!recursive) throw refusal("ERR_FS_EISDIR", "a directory needs the recursive option");
    calls.mkdir(destination, { recursive });
    for (const name of calls.readdir(source)) yield* copy(calls, paths.join(source, name), paths.join(destination, name), options);
    return;
  }
  if (existing && !force && errorOnExist) throw refusal("ERR_FS_CP_EEXIST", "the destination exists");
  if (existing && !force) return;
  if (existing) calls.unlink(destination);
  calls.mkdir(paths.dirname(destination), { recursive: true });
  if (found.isSymbolicLink()) {
    // WASI refuses an absolute target, so the link reaches the same file by a relative one.
    const target = calls.readlink(source);
    return calls.symlink(verbatimSymlinks ? target : paths.relative(paths.dirname(destination), paths.resolve(paths.dirname(source), target)), destination);
  }
  calls.copyFile(source, destination, mode);
  if (preserveTimestamps) calls.utimes(destination, found.atime, found.mtime);
};
