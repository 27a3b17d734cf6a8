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
const [O_WRONLY, O_RDWR, O_CREAT, O_TRUNC, O_APPEND, O_DIRECTORY, O_NOFOLLOW] = [1, 2, 0o100, 0o1000, 0o2000, 0o200000, 0o400000];
const [X_OK, W_OK] = [1, 2];
const MAX_LINKS = 40;

const errors = () => require("../internal/errors.js");
/** @type {typeof import("./errors.js")} */
const failure = (...values) => require("./errors.js")(...values);

/** @param {any} path @returns {string} */
function textOf(path) {
  if (typeof path !== "string" && !(path instanceof Uint8Array) && !path?.href) throw errors().wrongType("path", "of type string or an instance of Buffer or URL", path);
  const text = typeof path === "string" ? path : path.href ? require("../node/url.js").fileURLToPath(path) : decode(path, "utf8");
  if (text.includes("\0")) throw errors().wrongValue("path", text);
  return text;
}

/** An empty path names nothing, and a final slash insists on a directory. @param {unknown} path */
function absolute(path) {
  const text = textOf(path);
  if (text === "") throw errors().coded(Error, "ENOENT", "The path is empty");
  const full = paths.resolve(text);
  return text.endsWith("/") && full !== "/" ? `${full}/` : full;
}

/** @param {unknown} path */
const isWritable = (path) => !/^\/(userfunc|env|secrets|configs)(\/|$)/.test(absolute(path));

/** A name in the encoding that the options ask for. @type {(name: string, options: unknown) => any} */
const encoded = (name, options) => (optionsOf(options).encoding ? toBuffer(toBytes(name), optionsOf(options).encoding) : name);

/**
 * @template T
 * @param {string} syscall
 * @param {unknown} path
 * @param {() => T} work
 * @param {unknown} [destination]
 */
function call(syscall, path, work, destination) {
  try {
    return work();
  } catch (/** @type {any} */ error) {
    if (!/^E[A-Z]+$/.test(error.code)) throw error;
    throw failure(error.code === "EPERM" && path !== undefined && !isWritable(destination ?? path) ? "EROFS" : error.code, syscall, path, destination);
  }
}

/** WASI refuses a final slash in the calls that change a directory's entries. @param {unknown} path */
const entryOf = (path) => paths.resolve(absolute(path));
/** @type {(syscall: string) => (path: unknown) => void} */
const change = (syscall) => (path) => call(syscall, path, () => files.change(syscall, syscall === "unlink" ? absolute(path) : entryOf(path), ""));
/** @type {(syscall: string) => (path: unknown, destination: unknown) => void} */
const move = (syscall) => (path, destination) => call(syscall, path, () => files.change(syscall, entryOf(path), entryOf(destination)), destination);

/**
 * @template T
 * @param {string} syscall
 * @param {unknown} fd
 * @param {(fd: number) => T} work
 */
function callOpen(syscall, fd, work) {
  // A FileHandle that has been closed has this number.
  if (fd === -1) throw failure("EBADF", syscall);
  return call(syscall, undefined, () => work(typeof fd === "number" && fd >>> 0 === fd ? fd : errors().integer("fd", fd)));
}

/** @type {(position: unknown) => number | undefined} */
const placeOf = (position) => (position === null || position === undefined || Number(position) < 0 ? undefined : Number(position));

/** The path at which each descriptor was last opened. @type {string[]} */
const openedPaths = [];

/** @param {unknown} path @param {string | number | null} [flags] */
function open(path, flags) {
  const bits = typeof flags === "number" ? flags : FLAGS[(flags ?? "r").replace("s", "").replace(/^x([wa])/, "$1x")];
  if (bits === undefined) throw errors().wrongValue("flags", flags);
  if (bits & O_NOFOLLOW && lstatIfThere(path)?.isSymbolicLink()) throw failure("ELOOP", "open", path);
  if (bits & O_DIRECTORY && !statter("open")(path).isDirectory()) throw failure("ENOTDIR", "open", path);
  // Rust refuses two combinations that Linux allows, so each is done in two steps.
  const early = bits & (O_WRONLY | O_RDWR) ? (bits & O_APPEND && bits & O_TRUNC) : bits & O_CREAT;
  if (early) close(call("open", path, () => files.open(absolute(path), (bits & ~(O_APPEND | O_RDWR)) | O_WRONLY)));
  const full = call("open", path, () => absolute(path));
  const fd = call("open", path, () => files.open(full, early ? bits & ~(O_CREAT | O_TRUNC) : bits));
  openedPaths[fd] = full;
  return fd;
}

/** @param {unknown} fd */
const isStandard = (fd) => fd === 0 || fd === 1 || fd === 2;

/** @param {number} fd */
const close = (fd) => void (isStandard(fd) || callOpen("close", fd, files.close));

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

/** @param {unknown} buffer @param {unknown} offset @param {unknown} length */
function rangeOf(buffer, offset, length) {
  const whole = view(buffer, "buffer");
  const rest = whole.subarray(errors().integer("offset", offset ?? 0, 0, whole.length));
  return typeof length === "number" ? rest.subarray(0, errors().integer("length", Math.trunc(length), 0, rest.length)) : rest;
}

/** @param {number} fd @param {unknown} buffer @param {any} [offset] @param {number} [length] @param {unknown} [position] */
function read(fd, buffer, offset, length, position) {
  if (typeof offset === "object" && offset) ({ offset, length, position } = offset);
  const room = rangeOf(buffer, offset, length);
  const bytes = callOpen("read", fd, () => files.read(fd, room.length, placeOf(position)));
  room.set(bytes);
  return bytes.length;
}

/** @param {number} fd @param {unknown} data @param {any} [offset] @param {any} [length] @param {unknown} [position] */
function write(fd, data, offset, length, position) {
  if (typeof offset === "object" && offset) ({ offset, length, position } = offset);
  const isText = typeof data === "string";
  const bytes = isText ? toBytes(data, length) : rangeOf(data, offset, length);
  if (fd === 1 || fd === 2) native.print(fd, bytes);
  else callOpen("write", fd, () => files.write(fd, bytes, placeOf(isText ? offset : position)));
  return bytes.length;
}

/** @type {(each: typeof read) => (fd: number, buffers: unknown[], position?: number) => number} */
const vectored = (each) => (fd, buffers, position) => buffers.reduce((/** @type {number} */ done, buffer) => done + each(fd, buffer, 0, undefined, typeof position === "number" ? position + done : null), 0);

/** @param {unknown} file @param {unknown} [options] */
function readFile(file, options) {
  const { encoding, flag = "r" } = optionsOf(options);
  return toBuffer(withOpen(file, flag, (fd) => callOpen("read", fd, () => files.read(fd, Infinity, undefined))), encoding);
}

/** @type {(usualFlag: string) => (file: unknown, data: unknown, options?: unknown) => void} */
const writer = (usualFlag) => (file, data, options) => {
  const { encoding, flag = usualFlag, flush } = optionsOf(options);
  const bytes = toBytes(data, encoding);
  withOpen(file, flag, (fd) => (write(fd, bytes), flush && sync(fd)));
};

/** @type {(syscall: string) => (path: unknown, options?: { bigint?: boolean, throwIfNoEntry?: boolean }) => any} */
const statter = (syscall) => (path, options) => {
  try {
    return new Stats(call(syscall, path, () => files.stat(absolute(path), syscall !== "lstat")), () => inodeOf(path, syscall !== "lstat"), options?.bigint);
  } catch (/** @type {any} */ error) {
    if (options?.throwIfNoEntry !== false || !["ENOENT", "ENOTDIR"].includes(error.code)) throw error;
  }
};
const [stat, lstat] = [statter("stat"), statter("lstat")];
/** @param {unknown} path */
const lstatIfThere = (path) => lstat(path, { throwIfNoEntry: false });

/** @param {unknown} path */
function access(path, mode = 0) {
  const found = statter("access")(path);
  if (mode & X_OK && !found.isDirectory()) throw failure("EACCES", "access", path);
  if (mode & W_OK && !isWritable(path)) throw failure("EROFS", "access", path);
}

/** @param {any} path @param {unknown} [options] @returns {any[]} */
function readdir(path, options) {
  const { withFileTypes, recursive } = optionsOf(options);
  const listed = call("scandir", path, () => files.list(absolute(path))).sort(([one], [other]) => (one < other ? -1 : 1));
  const entries = listed.map(([name, mode]) => new Dirent(name, mode, textOf(path)));
  const below = entries.filter((entry) => recursive && entry.isDirectory()).flatMap(({ name, parentPath }) => {
    const inside = readdir(paths.join(parentPath, name), { withFileTypes, recursive });
    return withFileTypes ? inside : inside.map((child) => `${name}/${child}`);
  });
  if (!withFileTypes) return [...entries.map(({ name }) => name), ...below].map((name) => encoded(name, options));
  return [...entries, ...below].map((entry) => Object.assign(entry, { name: encoded(entry.name, options) }));
}

/** @param {unknown} path @param {any} [options] @returns {string | undefined} the first directory that it made */
function mkdir(path, options) {
  if (!options?.recursive) return void change("mkdir")(path);
  const full = call("mkdir", path, () => entryOf(path));
  if (full === "/" || stat(full, { throwIfNoEntry: false })?.isDirectory()) return undefined;
  const first = stat(paths.dirname(full), { throwIfNoEntry: false }) ? undefined : mkdir(paths.dirname(full), options);
  change("mkdir")(full);
  return first ?? full;
}

/** @param {unknown} path @param {{ force?: boolean, recursive?: boolean }} options */
function rm(path, { force, recursive } = {}) {
  const found = force ? lstatIfThere(path) : lstat(path);
  if (!found?.isDirectory()) return found && change("unlink")(path);
  if (!recursive) throw Object.assign(failure("EISDIR", "rm", path), { name: "SystemError", code: "ERR_FS_EISDIR" });
  for (const name of readdir(path)) rm(paths.join(absolute(path), name), { recursive });
  change("rmdir")(path);
}

/** @param {unknown} path */
const readlink = (path) => call("readlink", path, () => files.readLink(absolute(path)));

/** @param {unknown} path @returns {string} */
function followLinks(path) {
  /** @type {(full: string, links: number) => string} */
  const follow = (full, links) => {
    if (full === "/") return full;
    if (links > MAX_LINKS) throw failure("ELOOP", "realpath", path);
    const real = paths.join(follow(paths.dirname(full), links), paths.basename(full));
    return lstatIfThere(real)?.isSymbolicLink() ? follow(paths.resolve(paths.dirname(real), readlink(real)), links + 1) : real;
  };
  return follow(entryOf(path), 0);
}

/** @param {unknown} path */
const realpath = (path) => (statter("realpath")(path), followLinks(path));

/** Packages tell files apart by their inode numbers, so a hash of the real path stands in. @param {unknown} path @param {boolean} follows */
function inodeOf(path, follows) {
  const full = entryOf(path);
  const real = follows ? followLinks(full) : paths.join(followLinks(paths.dirname(full)), paths.basename(full));
  return Buffer.from(native.group("crypto").hasher("sha1", undefined)("sum", real)).readUIntBE(0, 6);
}

/** @type {(source: unknown, destination: unknown, mode?: number) => void} */
const copyFile = (source, destination, mode = 0) => call("copyfile", source, () => writer(mode & 1 ? "wx" : "w")(destination, readFile(source)), destination);

/** @param {unknown} source @param {unknown} destination @param {object} [options] */
function cp(source, destination, options) {
  const steps = cp.steps(source, destination, options);
  for (let step = steps.next(); !step.done; step = steps.next(step.value)) {
    if (step.value instanceof Promise) throw errors().coded(TypeError, "ERR_INVALID_RETURN_VALUE", "The filter of cpSync must not return a promise");
  }
}
/** @type {(source: unknown, destination: unknown, options?: object) => Generator} */
cp.steps = (source, destination, options) => require("./copy.js")(module.exports, textOf(source), textOf(destination), options ?? {});

/** @param {unknown} prefix @param {unknown} [options] */
function mkdtemp(prefix, options) {
  const path = textOf(prefix) + decode(native.group("crypto").random(3), "hex");
  call("mkdtemp", `${prefix}XXXXXX`, () => change("mkdir")(path));
  return encoded(path, options);
}

/** @type {(file: unknown, length?: number) => void} */
const truncate = (file, length = 0) => withOpen(file, "r+", (fd) => callOpen("ftruncate", fd, () => files.truncate(fd, Math.max(errors().integer("len", length, -Infinity, Infinity), 0))));

/** @param {unknown} file @param {any[]} times dates, or seconds */
function utimes(file, ...times) {
  const [accessed, modified] = times.map((time) => (time instanceof Date ? time.getTime() : time * 1000));
  if (Number.isNaN(accessed + modified)) throw errors().wrongType("time", "a Date or a number of seconds", times[Number.isNaN(accessed) ? 0 : 1]);
  withOpen(file, "r", (fd) => callOpen("utime", fd, () => files.setTimes(fd, accessed, modified)));
}

/** @param {number} fd @param {{ bigint?: boolean }} [options] */
function fstat(fd, options) {
  const path = openedPaths[fd];
  return new Stats(callOpen("fstat", fd, files.statOpen), () => inodeOf(path, true), options?.bigint);
}

/** @param {number} fd */
const sync = (fd) => void (isStandard(fd) || callOpen("fsync", fd, files.sync));

/** WASI has no modes or owners, so calls that set them only check that the file exists. @param {any} file */
const accept = (file) => void (typeof file !== "number" ? stat(file) : isStandard(file) || fstat(file));

/** @type {Record<string, ((...values: any[]) => any) & { steps?: any }>} */
module.exports = {
  access,
  appendFile: writer("a"),
  close,
  copyFile,
  cp,
  fstat,
  ftruncate: truncate,
  futimes: utimes,
  link: move("link"),
  lstat,
  mkdir,
  mkdtemp,
  open,
  opendir: (path, options) => new Dir(path, readdir(path, { ...options, withFileTypes: true })),
  read,
  readdir,
  readFile,
  readlink: (path, options) => encoded(readlink(path), options),
  readv: vectored(read),
  realpath: (path, options) => encoded(realpath(path), options),
  rename: move("rename"),
  rm,
  rmdir: (path, options) => (options?.recursive ? rm(path, options) : change("rmdir")(path)),
  stat,
  symlink: (target, path) => call("symlink", target, () => files.change("symlink", textOf(target), absolute(path)), path),
  truncate,
  unlink: change("unlink"),
  utimes,
  write,
  writeFile: writer("w"),
  writev: vectored(write),
  ...Object.fromEntries(["chmod", "chown", "fchmod", "fchown", "lchown"].map((name) => [name, accept])),
  fdatasync: sync,
  fsync: sync,
};
