// The errors of file system calls, as Node words them.
"use strict";

/** Linux's number for each code, and its text. @type {Record<string, [number, string]>} */
const ERRORS = {
  EACCES: [13, "permission denied"],
  EBADF: [9, "bad file descriptor"],
  EDQUOT: [122, "disk quota exceeded"],
  EEXIST: [17, "file already exists"],
  EISDIR: [21, "illegal operation on a directory"],
  ELOOP: [40, "too many symbolic links encountered"],
  ENAMETOOLONG: [36, "name too long"],
  ENOENT: [2, "no such file or directory"],
  ENOSPC: [28, "no space left on device"],
  ENOTDIR: [20, "not a directory"],
  ENOTEMPTY: [39, "directory not empty"],
  EPERM: [1, "operation not permitted"],
  EROFS: [30, "read-only file system (a function can write only to /tmp and its volumes)"],
  EXDEV: [18, "cross-device link not permitted"],
};

/** @param {any} path */
const nameOf = (path) => (path.protocol === "file:" ? decodeURIComponent(path.pathname) : String(path));

/** @type {(code: string, syscall: string, path?: unknown, destination?: unknown) => Error} */
module.exports = function failure(code, syscall, path, destination) {
  const [number, text] = ERRORS[code] ?? [22, "invalid argument"];
  const places = Object.entries({ path, dest: destination }).flatMap(([key, place]) => (place === undefined ? [] : [[key, nameOf(place)]]));
  const message = `${code}: ${text}, ${syscall}${places.map(([, place]) => ` '${place}'`).join(" ->")}`;
  return Object.assign(new Error(message), { errno: -number, code, syscall }, Object.fromEntries(places));
};
