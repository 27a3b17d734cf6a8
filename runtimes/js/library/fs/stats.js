// What stat and readdir say of a file.
"use strict";

const defineLazily = require("../internal/lazy-members.js");

const KINDS = { File: 0o100000, Directory: 0o040000, SymbolicLink: 0o120000, BlockDevice: 0o060000, CharacterDevice: 0o020000, FIFO: 0o010000, Socket: 0o140000 };
const KIND_BITS = 0o170000;

/** @type {WeakMap<object, number>} */
const modes = new WeakMap();

class Stats {
  /** @param {number[]} description @param {() => number} identify is slow, and so is called only if `ino` is read */
  constructor([mode, size, atimeMs, mtimeMs], identify, isBig = false) {
    modes.set(this, mode);
    const numbers = { dev: 0, nlink: 1, uid: 0, gid: 0, rdev: 0, mode, size, blksize: 4096, blocks: Math.ceil(size / 512) };
    Object.assign(this, isBig ? Object.fromEntries(Object.entries(numbers).map(([name, number]) => [name, BigInt(number)])) : numbers);
    defineLazily(this, { ino: () => (isBig ? BigInt(identify()) : identify()) });
    for (const [name, time] of Object.entries({ atime: atimeMs, mtime: mtimeMs, ctime: mtimeMs, birthtime: mtimeMs })) {
      const counts = isBig ? { [`${name}Ms`]: BigInt(Math.floor(time)), [`${name}Ns`]: BigInt(Math.round(time * 1000)) * 1000n } : { [`${name}Ms`]: time };
      Object.assign(this, counts, { [name]: new Date(Math.round(time)) });
    }
  }
}

class Dirent {
  /** @param {string} name @param {number} mode @param {string} parentPath */
  constructor(name, mode, parentPath) {
    modes.set(this, mode);
    this.name = name;
    this.parentPath = this.path = parentPath;
  }
}

class Dir {
  #entries;

  /** @param {string} path @param {Dirent[]} entries */
  constructor(path, entries) {
    this.path = path;
    this.#entries = entries.values();
  }

  readSync() {
    return this.#entries.next().value ?? null;
  }

  /** @param {Function} [callback] */
  async read(callback) {
    return callback ? process.nextTick(callback, null, this.readSync()) : this.readSync();
  }

  closeSync() {}

  /** @param {Function} [callback] */
  async close(callback) {
    if (callback) process.nextTick(callback);
  }

  async *[Symbol.asyncIterator]() {
    yield* this.#entries;
  }
}

for (const [kind, bits] of Object.entries(KINDS)) {
  /** @this {object} */
  const test = function () {
    return ((modes.get(this) ?? 0) & KIND_BITS) === bits;
  };
  for (const { prototype } of [Stats, Dirent]) Object.defineProperty(prototype, `is${kind}`, { value: test, writable: true, configurable: true });
}

/** @type {{ Dir: typeof Dir, Dirent: new (name: string, mode: number, parentPath: string) => any, Stats: new (description: number[], identify: () => number, isBig?: boolean) => any }} */
module.exports = { Dir, Dirent, Stats };
