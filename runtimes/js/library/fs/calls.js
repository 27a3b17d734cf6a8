// The file system's calls, in their synchronous form and without the `Sync` in their names.
"use strict";

const { decode, toBuffer, toBytes, view } = require("../internal/bytes.js");
const native = require("../internal/native.js");
const paths = require("../node/path.js");
const optionsOf = require("./options.js");
const { Dir, Dirent, Stats } = require("./stats.js");

const files = native.group("files");

/** Linux's numbers. @type {Record<string, number>} */
const FLAGS = { r: 0, "r+": 2, w: 0o1101, "w+": 0o1102, wx: 0o1301, "wx+": 0o1302, a: 0o2101, "a+": 0o2102, ax: 0o2301, "ax+": 0o2302 };
const W_OK = 2;
const MAX_LINKS = 40;
/** @type {Record<string, [number, string]>} */
const ERRORS = {
  EBADF: [9, "bad file descriptor"],
  EEXIST: [17, "file already exists"],
  EISDIR: [21, "illegal operation on a directory"],
  ELOOP: [40, "too many symbolic links encountered"],
  ENOENT: [2, "no such file or directory"],
  ENOSPC: [28, "no space left on device"],
  ENOTDIR: [20, "not a directory"],
  ENOTEMPTY: [39, "directory not empty"],
  EPERM: [1, "operation not permitted"],
  EROFS: [30, "read-only file system (a function can write only to /tmp and its volumes)"],
};

/** @param {any} path */
function absolute(path) {
  if (path?.protocol === "file:") return decodeURIComponent(path.pathname);
  if (typeof path !== "string" && !(path instanceof Uint8Array)) throw require("../internal/errors.js").wrongType("path", "of type string or an instance of Buffer or URL", path);
  return paths.resolve(typeof path === "string" ? path : decode(path, "utf8"));
}

/** @param {unknown} path */
const isWritable = (path) => !/^\/(userfunc|env|secrets|configs)(\/|$)/.test(absolute(path));

/** @type {(code: string, syscall: string, path?: unknown) => Error} */
function failure(code, syscall, path) {
  const [number, text] = ERRORS[code] ?? [22, "invalid argument"];
  const place = path === undefined ? {} : { path: String(path) };
  return Object.assign(new Error(`${code}: ${text}, ${syscall}${place.path ? ` '${path}'` : ""}`), { errno: -number, code, syscall }, place);
}

/**
 * @template T
 * @param {string} syscall
 * @param {unknown} path
 * @param {() => T} work
 */
function call(syscall, path, work) {
  try {
    return work();
  } catch (/** @type {any} */ error) {
    if (!/^E[A-Z]+$/.test(error.code)) throw error;
    throw failure(error.code === "EPERM" && path !== undefined && !isWritable(path) ? "EROFS" : error.code, syscall, path);
  }
}

/** @type {(syscall: string) => (path: unknown, other?: unknown) => void} */
const change = (syscall) => (path, other = "") => call(syscall, path, () => files.change(syscall, absolute(path), absolute(other)));
/** @type {(position: unknown) => number | undefined} */
const placeOf = (position) => (position === null || position === undefined || Number(position) < 0 ? undefined : Number(position));

/** @param {unknown} path @param {string | number | null} [flags] */
function open(path, flags) {
  const bits = typeof flags === "number" ? flags : FLAGS[(flags ?? "r").replace("s", "")];
  if (bits === undefined) throw failure("EINVAL", "open", path);
  return call("open", path, () => files.open(absolute(path), bits));
}

/** @param {number} fd */
const close = (fd) => void (fd > 2 && call("close", undefined, () => files.close(fd)));

/**
 * @template T
 * @param {any} file a path, a descriptor or a FileHandle
 * @param {string} flags
 * @param {(fd: number) => T} work
 */
function withOpen(file, flags, work) {
  if (typeof (file?.fd ?? file) === "number") return work(file.fd ?? file);
  const fd = open(file, flags);
  try {
    return work(fd);
  } finally {
    close(fd);
  }
}

/** @param {number} fd @param {unknown} buffer @param {any} [offset] @param {number} [length] @param {unknown} [position] */
function read(fd, buffer, offset, length, position) {
  if (typeof offset === "object" && offset) ({ offset, length, position } = offset);
  const room = view(buffer, "buffer").subarray(offset ?? 0);
  const bytes = call("read", undefined, () => files.read(fd, length ?? room.length, placeOf(position)));
  room.set(bytes);
  return bytes.length;
}

/** @param {number} fd @param {unknown} data @param {any} [offset] @param {any} [length] @param {unknown} [position] */
function write(fd, data, offset, length, position) {
  if (typeof offset === "object" && offset) ({ offset, length, position } = offset);
  const isText = typeof data === "string";
  const bytes = isText ? toBytes(data, length) : view(data, "buffer").subarray(offset ?? 0).subarray(0, length ?? Infinity);
  if (fd === 1 || fd === 2) native.print(fd, bytes);
  else call("write", undefined, () => files.write(fd, bytes, placeOf(isText ? offset : position)));
  return bytes.length;
}

/** @param {unknown} file @param {unknown} [options] */
function readFile(file, options) {
  const { encoding, flag = "r" } = optionsOf(options);
  return toBuffer(withOpen(file, flag, (fd) => call("read", undefined, () => files.read(fd, Infinity, undefined))), encoding);
}

/** @type {(usualFlag: string) => (file: unknown, data: unknown, options?: unknown) => void} */
const writer = (usualFlag) => (file, data, options) => {
  const { encoding, flag = usualFlag } = optionsOf(options);
  const bytes = toBytes(data, encoding);
  withOpen(file, flag, (fd) => write(fd, bytes));
};

/** @type {(syscall: string) => (path: unknown, options?: { throwIfNoEntry?: boolean }) => any} */
const statter = (syscall) => (path, options) => {
  try {
    return new Stats(call(syscall, path, () => files.stat(absolute(path), syscall !== "lstat")));
  } catch (/** @type {any} */ error) {
    if (options?.throwIfNoEntry !== false || !["ENOENT", "ENOTDIR"].includes(error.code)) throw error;
  }
};
const [stat, lstat] = [statter("stat"), statter("lstat")];
/** @param {unknown} path */
const lstatIfThere = (path) => lstat(path, { throwIfNoEntry: false });

/** @param {unknown} path */
function access(path, mode = 0) {
  statter("access")(path);
  if (mode & W_OK && !isWritable(path)) throw failure("EROFS", "access", path);
}

/** @param {any} path @param {unknown} [options] @returns {any[]} */
function readdir(path, options) {
  const { withFileTypes, recursive } = optionsOf(options);
  const listed = call("scandir", path, () => files.list(absolute(path))).sort(([one], [other]) => (one < other ? -1 : 1));
  const entries = listed.map(([name, mode]) => new Dirent(name, mode, typeof path === "string" ? path : absolute(path)));
  const below = entries.filter((entry) => recursive && entry.isDirectory()).flatMap(({ name, parentPath }) => {
    const inside = readdir(paths.join(parentPath, name), options);
    return withFileTypes ? inside : inside.map((child) => `${name}/${child}`);
  });
  return [...(withFileTypes ? entries : entries.map(({ name }) => name)), ...below];
}

/** @param {unknown} path @param {any} [options] @returns {string | undefined} the first directory that it made */
function mkdir(path, options) {
  if (!options?.recursive) return void change("mkdir")(path);
  const full = absolute(path);
  if (full === "/" || stat(full, { throwIfNoEntry: false })?.isDirectory()) return undefined;
  const first = mkdir(paths.dirname(full), options);
  change("mkdir")(full);
  return first ?? full;
}

/** @param {unknown} path @param {{ force?: boolean, recursive?: boolean }} options */
function rm(path, { force, recursive } = {}) {
  const found = force ? lstatIfThere(path) : lstat(path);
  if (!found?.isDirectory()) return found && change("unlink")(path);
  if (!recursive) throw failure("EISDIR", "rm", path);
  for (const name of readdir(path)) rm(paths.join(absolute(path), name), { recursive });
  change("rmdir")(path);
}

/** @param {unknown} path */
const readlink = (path) => call("readlink", path, () => files.readLink(absolute(path)));

/** @param {unknown} path @returns {string} */
function realpath(path) {
  statter("realpath")(path);
  /** @type {(full: string, links: number) => string} */
  const follow = (full, links) => {
    if (full === "/") return full;
    if (links > MAX_LINKS) throw failure("ELOOP", "realpath", path);
    const real = paths.join(follow(paths.dirname(full), links), paths.basename(full));
    return lstatIfThere(real)?.isSymbolicLink() ? follow(paths.resolve(paths.dirname(real), readlink(real)), links + 1) : real;
  };
  return follow(absolute(path), 0);
}

/** @type {(source: unknown, destination: unknown, mode?: number) => void} */
const copyFile = (source, destination, mode = 0) => writer(mode & 1 ? "wx" : "w")(destination, readFile(source));

/** @param {unknown} source @param {unknown} destination @param {{ recursive?: boolean }} [options] */
function cp(source, destination, options) {
  if (!stat(source).isDirectory()) return copyFile(source, destination);
  if (!options?.recursive) throw failure("EISDIR", "cp", source);
  mkdir(destination, options);
  for (const name of readdir(source)) cp(paths.join(absolute(source), name), paths.join(absolute(destination), name), options);
}

/** @param {string} prefix */
function mkdtemp(prefix) {
  const path = prefix + decode(native.group("crypto").random(3), "hex");
  change("mkdir")(path);
  return path;
}

/** @type {(file: unknown, length?: number) => void} */
const truncate = (file, length = 0) => withOpen(file, "r+", (fd) => call("ftruncate", undefined, () => files.truncate(fd, length)));

/** @param {unknown} file @param {any[]} times dates, or seconds */
function utimes(file, ...times) {
  const [accessed, modified] = times.map((time) => (time instanceof Date ? time.getTime() : time * 1000));
  withOpen(file, "r", (fd) => call("utime", undefined, () => files.setTimes(fd, accessed, modified)));
}

/** @param {number} fd */
const fstat = (fd) => new Stats(call("fstat", undefined, () => files.statOpen(fd)));

/** @param {number} fd */
const sync = (fd) => void (fd > 2 && call("fsync", undefined, () => files.sync(fd)));

/** WASI has no modes or owners, so calls that set them only check that the file exists. @param {any} file */
const accept = (file) => void (typeof file !== "number" ? stat(file) : file > 2 && fstat(file));

/** @type {Record<string, (...values: any[]) => any>} */
module.exports = {
  access,
  appendFile: writer("a"),
  close,
  copyFile,
  cp,
  fstat,
  ftruncate: truncate,
  futimes: utimes,
  link: change("link"),
  lstat,
  mkdir,
  mkdtemp,
  open,
  opendir: (path, options) => new Dir(path, readdir(path, { ...options, withFileTypes: true })),
  read,
  readdir,
  readFile,
  readlink,
  realpath,
  rename: change("rename"),
  rm,
  rmdir: (path, options) => (options?.recursive ? rm(path, options) : change("rmdir")(path)),
  stat,
  symlink: (target, path) => call("symlink", path, () => files.change("symlink", String(target), absolute(path))),
  truncate,
  unlink: change("unlink"),
  utimes,
  write,
  writeFile: writer("w"),
  ...Object.fromEntries(["chmod", "chown", "fchmod", "fchown"].map((name) => [name, accept])),
  fdatasync: sync,
  fsync: sync,
};
