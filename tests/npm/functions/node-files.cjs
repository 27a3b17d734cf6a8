// The options and failures of fs, and paths.
const { once } = require("node:events");
const fs = require("node:fs");
const path = require("node:path");
const { Readable } = require("node:stream");
const { text } = require("node:stream/consumers");
const { promisify } = require("node:util");

const { probes, thrown } = require("./_cases.cjs");

const files = fs.promises;
const read = (file) => fs.readFileSync(file, "utf8");

/** Runs each step in a new directory that holds `a`, `d/b` and a link. Their paths are given by name. */
async function within(...steps) {
  const results = [];
  for (const step of steps) {
    const root = fs.mkdtempSync("/tmp/case-");
    const [a, d, link, none] = ["a", "d", "link", "none"].map((name) => `${root}/${name}`);
    fs.writeFileSync(a, "abc");
    fs.mkdirSync(d);
    fs.writeFileSync(`${d}/b`, "b");
    fs.symlinkSync("d/b", link);
    results.push(JSON.stringify(await thrown(() => step({ root, a, d, link, none }))).replaceAll(root, ""));
    fs.rmSync(root, { recursive: true });
  }
  return results;
}

const failure = (promise) => promise.catch(({ message, errno, syscall, path, dest }) => [message, errno, syscall, path, dest]);

module.exports = probes([
  () => [fs.existsSync(""), fs.existsSync("a\0"), fs.existsSync(undefined), typeof fs.lchmod],
  () => within(() => fs.statSync(""), () => fs.readFileSync("a\0b"), ({ a }) => fs.statSync(`${a}/`), ({ d }) => fs.readdirSync(`${d}/`), ({ a }) => fs.readFileSync(a, "none"), () => fs.readFileSync(new URL("http://a/b"))),
  () => within(({ none }) => fs.mkdirSync(`${none}/`), ({ none }) => fs.writeFileSync(`${none}/`, ""), ({ d }) => fs.rmSync(`${d}/`, { recursive: true }), ({ d, none }) => fs.renameSync(`${d}/`, `${none}/`)),
  () => within(({ none, a }) => failure(files.rename(none, a)), ({ none, a }) => failure(files.copyFile(none, a)), ({ a }) => failure(files.symlink("b", a)), ({ a }) => failure(files.readdir(a))),
  () => within(({ d }) => fs.rmSync(d), ({ d }) => fs.unlinkSync(d), ({ a }) => fs.rmdirSync(a), ({ a }) => fs.mkdirSync(`${a}/x/y`, { recursive: true }), ({ none }) => fs.mkdirSync(`${none}/x`, { recursive: true })),
  () => within(({ a }) => fs.accessSync(a, fs.constants.X_OK), ({ a }) => fs.openSync(a, "z"), ({ a }) => fs.openSync(a, "xw"), ({ link }) => fs.openSync(link, fs.constants.O_NOFOLLOW), ({ a }) => fs.openSync(a, fs.constants.O_DIRECTORY)),
  () => within(({ none }) => fs.closeSync(fs.openSync(none, fs.constants.O_CREAT)), ({ a }) => (fs.writeFileSync(a, "x", { flag: fs.constants.O_WRONLY | fs.constants.O_TRUNC | fs.constants.O_APPEND }), read(a))),
  () => within(({ d }) => fs.readdirSync(d, "buffer"), ({ d }) => fs.readdirSync(d, { encoding: "hex" }), ({ link }) => fs.readlinkSync(link, "buffer"), ({ link }) => fs.realpathSync(link)),
  () => within(({ a }) => ((stats) => [typeof stats.size, typeof stats.mtimeNs, stats.isFile()])(fs.statSync(a, { bigint: true })), ({ a }) => (fs.utimesSync(a, "1", new Date(2500)), fs.statSync(a).mtime), ({ a }) => fs.utimesSync(a, "x", 1)),
  () => within(({ a }) => fs.writeFileSync(a, 1), ({ a }) => fs.writeFileSync(a, {}), ({ a }) => (fs.writeFileSync(a, new Uint16Array([0x6968])), read(a)), ({ a }) => (fs.truncateSync(a, 1), read(a))),
  () => within(({ a }) => files.writeFile(a, Readable.from(["x", "y"])).then(() => read(a)), ({ a }) => files.appendFile(a, ["x", Buffer.from("y")]).then(() => read(a))),
  () => within(({ a }) => files.readFile(a, { signal: AbortSignal.abort() }), ({ a }) => thrown(() => files.writeFile(a, "x", { signal: AbortSignal.abort() })).then((error) => [error, read(a)])),
  () => within(({ a, d }) => (fs.cpSync(a, `${d}/b`, { force: false }), read(`${d}/b`)), ({ a, d }) => files.cp(a, `${d}/b`, { force: false, errorOnExist: true }), ({ a, none }) => (fs.cpSync(a, `${none}/x`), read(`${none}/x`))),
  () => within(({ d }) => files.cp(d, `${d}/e`, { recursive: true }), ({ d, none }) => files.cp(d, none), ({ a, d }) => files.cp(a, d), ({ link, d }) => files.cp(link, `${d}/l`).then(() => [fs.lstatSync(`${d}/l`).isSymbolicLink(), read(`${d}/l`)])),
  () => within(({ d, none }) => promisify(fs.cp)(d, none, { recursive: true, filter: async (name) => !name.endsWith("/b") }).then(() => fs.readdirSync(none)), ({ d, none }) => (fs.cpSync(d, none, { recursive: true, filter: (name) => name === d }), fs.readdirSync(none))),
  () =>
    within(async ({ a }) => {
      const first = await files.open(a);
      await first.close();
      const second = await files.open(a);
      return [first.fd, await first.close(), await thrown(() => first.stat()), await second.readFile("utf8"), await second.close()];
    }),
  () =>
    within(async ({ a }) => {
      const fd = fs.openSync(a, "r+");
      const parts = [Buffer.alloc(2), Buffer.alloc(2)];
      const results = [fs.writevSync(fd, [Buffer.from("x"), Buffer.from("yz")], 1), fs.readvSync(fd, parts, 0), parts.join(), (await promisify(fs.read)(fd, { length: 2 })).bytesRead];
      return [results, await thrown(() => fs.readSync(fd, Buffer.alloc(1), 0, 2, 0)), await thrown(() => fs.writeSync(fd, Buffer.alloc(1), 0, 2)), fs.closeSync(fd), await thrown(() => fs.fstatSync(fd))];
    }),
  () => within(({ a }) => text(fs.createReadStream(a, { start: 2, end: 1 })), ({ a }) => text(fs.createReadStream(a, { start: 1, highWaterMark: 1 })), ({ none }) => text(fs.createReadStream(none)), ({ d }) => text(fs.createReadStream(d))),
  () => within(({ a }) => once(fs.createWriteStream(a, { flags: "r+", start: 1, encoding: "hex" }).end("78"), "close").then(() => read(a)), ({ a }) => text(fs.createReadStream(a, { signal: AbortSignal.abort() }))),
  () =>
    within(async ({ a }) => {
      const handle = await files.open(a);
      const stream = handle.createReadStream();
      await once(stream.resume(), "close");
      return [handle.fd, await handle.close()];
    }),
  () => within(({ a }) => new Promise((resolve) => fs.unlink(a, (...values) => resolve(values.length))), ({ root }) => fs.readdirSync(root, { withFileTypes: true }).map((entry) => [entry.name, entry.parentPath, entry.isSymbolicLink()])),
  () => [path.format({ name: "a", ext: "b" }), path.win32.basename("C:\\a\\b.txt"), path.win32.join("C:/a", "..", "b"), path.win32.parse("\\\\host\\share\\a.b"), path.win32.posix === path, path.posix.win32.sep],
  () => path.join("a", undefined),
]);
