// Globs, inodes, pairs of streams, V8's format for values, Atomics, and what metrics and tracers read.
const { AsyncResource } = require("node:async_hooks");
const { once } = require("node:events");
const fs = require("node:fs");
const path = require("node:path");
const { duplexPair, PassThrough } = require("node:stream");
const { text } = require("node:stream/consumers");
const { promisify } = require("node:util");
const v8 = require("node:v8");

const { probes } = require("./_cases.cjs");

function makeTree() {
  const cwd = fs.mkdtempSync("/tmp/case-");
  fs.mkdirSync(`${cwd}/d/e`, { recursive: true });
  for (const name of ["a.js", ".b.js", "d/c.js", "d/c.txt", "d/e/f.js"]) fs.writeFileSync(`${cwd}/${name}`, "one\ntwo");
  return cwd;
}

const cyclic = { list: [] };
cyclic.list.push(cyclic, cyclic.list);
const VALUES = [
  [undefined, null, true, -1, 300, 2 ** 40, -0, 0.5, 0n, -(2n ** 70n), "é", "日本", "a", "日"],
  { 1: "index", date: new Date(5), pattern: /a/dgimsuy, boxed: [Object(1), Object("a"), Object(false), Object(2n)] },
  new Map([[{}, new Set([[1]])]]),
  Object.assign([], { 3: "sparse", name: 1 }),
  [Buffer.from("é"), Uint16Array.of(1, 2, 3).subarray(1), new ArrayBuffer(2)],
  cyclic,
];

module.exports = probes([
  (cwd) => ["*.js", "**/*.js", "**", "d/**", "./d/*", "*/", "d/c.txt", ".*", "{a,d/c}.js", "*/*/?.js", "none/*", ["*.js", "a.*"]].map((pattern) => fs.globSync(pattern, { cwd }).sort()),
  (cwd) => fs.globSync(`${cwd}/d/*.js`).map((file) => file.replace(cwd, "")),
  (cwd) => fs.globSync("**/*.js", { cwd, exclude: ["d/e/**"] }).sort(),
  (cwd) => fs.globSync("d/e/*", { cwd, withFileTypes: true }).map((entry) => [entry.name, entry.isFile(), entry.parentPath.replace(cwd, "")]),
  async (cwd) => [await promisify(fs.glob)("*.js", { cwd }), await Array.fromAsync(fs.promises.glob("d/*.txt", { cwd }))],
  () => [["/a/b", "/a/*"], ["a/b", "*"], [".a", "*"], ["a", "!b"], ["a.ts", "*.@(js|ts)"], ["b", "[!a]"], ["a1", "a(1)"], ["a", "a/**"], ["f10", "f{1..12}"]].map((pair) => path.matchesGlob(...pair)),
  (cwd) => {
    fs.symlinkSync("d", `${cwd}/link`);
    const found = [fs.statSync(`${cwd}/d`), fs.statSync(`${cwd}/link`), fs.lstatSync(`${cwd}/link`), fs.lstatSync(`${cwd}/link/c.js`), fs.fstatSync(fs.openSync(`${cwd}/d/c.js`)), fs.statSync(`${cwd}/a.js`)];
    return [found.map((one) => found.findIndex(({ ino }) => ino === one.ino)), typeof fs.statSync(cwd, { bigint: true }).ino];
  },
  () => path.win32.matchesGlob("a\\b", "a\\*"),
  async (cwd) => (await fs.openAsBlob(`${cwd}/a.js`, { type: "text/plain" })).text(),
  async (cwd) => Array.fromAsync((await fs.promises.open(`${cwd}/a.js`)).readLines()),
  (_, [one, other] = duplexPair({ highWaterMark: 1 })) => (one.write("a"), one.end("b"), other.end("c"), Promise.all([one, other].map((side) => text(side.iterator({ destroyOnReturn: false }))))),
  () => text(new PassThrough().end(new DataView(Uint8Array.of(97, 98).buffer, 1))),
  (_, watcher = fs.watch(__dirname)) => (watcher.unref().close(), once(watcher, "close")),
  (cwd) => (fs.writeFileSync(`${cwd}/.env`, "EXTRA=é\nEXTRA_SET=new"), (process.env.EXTRA_SET = "old"), process.loadEnvFile(`${cwd}/.env`), [process.env.EXTRA, process.env.EXTRA_SET]),
  () => VALUES.map((value) => v8.deserialize(v8.serialize(value))),
  () => VALUES.slice(1).map((value) => v8.serialize(value).toString("hex")),
  () => [0, -1, 2 ** 31, -(2n ** 70n), "é", "日本", { a: "日" }].map((value) => v8.serialize(value).toString("hex")),
  (_, error = v8.deserialize(v8.serialize(new RangeError("far", { cause: 1 })))) => [error instanceof RangeError, error.message, error.cause],
  () => v8.serialize({ work() {} }),
  () => v8.deserialize(v8.serialize("text").subarray(0, -1)),
  () => [Object.keys(v8.getHeapStatistics()).sort(), v8.getHeapStatistics().used_heap_size > 0],
  (_, start = process.cpuUsage()) => [Object.keys(start), process.cpuUsage(start).user <= process.cpuUsage().user, Object.keys(process.resourceUsage())],
  () => [process.stdin.fd, typeof process.stdin.pipe],
  (_, outer = new AsyncResource("outer")) => outer.runInAsyncScope(() => new AsyncResource("inner").triggerAsyncId() === outer.asyncId()),
  (_, cells = new Int8Array(2)) => [...["store", "add", "sub", "and", "or", "xor", "exchange"].map((name, index) => Atomics[name](cells, 1, 100 + index * 9.5)), Atomics.compareExchange(cells, 0, 256, 7), cells],
  () => Atomics.load(new Float32Array(1), 0),
  () => Atomics.load(new Int32Array(1), 1),
  (_, cells = new Int32Array(new SharedArrayBuffer(8))) => Promise.all([Atomics.wait(cells, 0, 1), Atomics.wait(cells, 0, 0, 2), Atomics.waitAsync(cells, 0, 0).value, Atomics.waitAsync(cells, 1, 0, 2).value, Atomics.notify(cells, 0)]),
  () => require("node:cluster").on("message", () => {}).off("exit", () => {}).workers,
], makeTree);
