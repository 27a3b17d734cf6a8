import assert from "node:assert/strict";
import { AsyncLocalStorage, AsyncResource } from "node:async_hooks";
import crypto from "node:crypto";
import { EventEmitter, on, once } from "node:events";
import fs, { promises as files } from "node:fs";
import http from "node:http";
import { createRequire } from "node:module";
import { isIP } from "node:net";
import os from "node:os";
import path from "node:path";
import querystring from "node:querystring";
import Stream, { Readable } from "node:stream";
import { text } from "node:stream/consumers";
import { pipeline } from "node:stream/promises";
import { StringDecoder } from "node:string_decoder";
import { setTimeout as sleep } from "node:timers/promises";
import url from "node:url";
import util from "node:util";
import zlib from "node:zlib";

import cases from "./_cases.cjs";

const { thrown } = cases;
const here = path.dirname(url.fileURLToPath(import.meta.url));
const scratch = () => fs.mkdtempSync(path.join(os.tmpdir(), "case-"));

export default cases({
  assert: async () => [await thrown(() => assert.deepEqual(new Set([1]), new Set(["1"]))), await thrown(() => assert.throws(() => assert(0), assert.AssertionError))],
  buffer() {
    const buffer = Buffer.alloc(5);
    return [buffer.write("aé😀", 1), buffer, Buffer.from("é", "utf16le").toString("base64url"), Buffer.concat([buffer, buffer]).indexOf("é", 4)];
  },
  hashes: () => ["md5", "sha1", "RSA-SHA256", "sha512", "sha3-256"].map((name) => crypto.createHash(name).update("6869", "hex").copy().update("é").digest("base64")),
  hashStream: async () => text(Readable.from(["a", "b"]).pipe(crypto.createHmac("sha1", crypto.createSecretKey("k", "utf8"))).setEncoding("hex")),
  derivation: async () => [await util.promisify(crypto.pbkdf2)("p", "s", 5, 8, "sha512"), crypto.scryptSync("p", "s", 8, { N: 16 }), Buffer.from(crypto.hkdfSync("sha256", "k", "s", "i", 8))],
  random: async () => [crypto.randomBytes(7).length, crypto.randomInt(3, 4), await thrown(() => crypto.timingSafeEqual(Buffer.alloc(1), Buffer.alloc(2)))],
  async events() {
    const [emitter, seen] = [new EventEmitter(), []];
    setImmediate(() => ["a", "a", "end"].forEach((name, index) => emitter.emit(name, index)));
    const first = once(emitter, "a");
    for await (const values of on(emitter, "a", { close: ["end"] })) seen.push(values);
    return [await first, seen, emitter.eventNames()];
  },
  packageFiles: async () => [fs.readFileSync(new URL("_cases.cjs", import.meta.url), "utf8").length, (await files.readdir(here)).includes("zod.mjs"), fs.statSync(here).isDirectory()],
  async temporaryFiles() {
    const root = scratch();
    const at = (name) => path.join(root, name);
    fs.mkdirSync(at("a/b"), { recursive: true });
    await files.writeFile(at("a/b/c"), "é");
    await util.promisify(fs.appendFile)(at("a/b/c"), "21", "hex");
    fs.renameSync(at("a/b/c"), at("a/d"));
    fs.symlinkSync("a/d", at("link"));
    const file = await files.open(at("link"), "r+");
    await file.write("XY", 3);
    const facts = [await file.readFile("utf8"), (await file.stat()).size, await file.close(), path.basename(fs.realpathSync(at("link"))), fs.readdirSync(root, { recursive: true }).sort(), fs.opendirSync(at("a/b")).readSync()];
    const failures = [() => fs.readFileSync(at("none")), () => fs.readFileSync(root), () => fs.mkdirSync(root), () => fs.rmdirSync(root), () => files.writeFile(at("a/d"), "", { flag: "wx" })];
    const codes = await Promise.all(failures.map(thrown));
    fs.rmSync(root, { recursive: true });
    return [facts, codes, fs.existsSync(root)];
  },
  async fileStreams() {
    const file = path.join(scratch(), "z");
    await pipeline(Readable.from(["x".repeat(300_000), "end"]), zlib.createGzip(), fs.createWriteStream(file));
    const whole = await text(fs.createReadStream(file).pipe(zlib.createGunzip()));
    const magic = await text(fs.createReadStream(file, { start: 0, end: 1, encoding: "hex" }));
    fs.rmSync(path.dirname(file), { recursive: true });
    return [whole.length, magic];
  },
  async http(upstream) {
    const request = http.request(`${upstream}/echo`, { method: "POST", auth: "u:p", agent: new http.Agent({ keepAlive: true }) });
    request.write("a");
    const [response] = await once(request.end("b"), "response");
    return [response.statusCode, response.headers["set-cookie"], await text(response), response.complete];
  },
  async httpTimeout(upstream) {
    const request = http.get(`${upstream}/never`, { timeout: 10 });
    return thrown(() => once(request.on("timeout", () => request.destroy()), "response"));
  },
  names: () => [path.relative("/a/b", "/a/c/d.e"), path.parse("/a/b.tar.gz"), os.EOL, isIP("::1"), isIP("1.2.3"), createRequire(import.meta.url)("lodash/package.json").name],
  urls: () => [url.parse("http://u@a.example:81/b?c=1#d", true), url.resolve("http://a.example/b/c", "../d"), querystring.stringify({ a: [1, "é"] }), querystring.parse("a=1&a=b+c")],
  async order() {
    const seen = [];
    await sleep(1);
    process.nextTick(() => seen.push("tick"));
    await Promise.resolve().then(() => seen.push("job"));
    await util.promisify(setImmediate)();
    return seen;
  },
  decoder: () => ((decoder) => [decoder.write(Buffer.from([0xc3])), decoder.end(Buffer.from([0xa9]))])(new StringDecoder()),
  legacyStream: () => [new Stream() instanceof Readable, new Readable() instanceof Stream, Stream.Stream === Stream],
  webStreams: () => text(Readable.fromWeb(Readable.toWeb(Readable.from([Buffer.from("a")])))),
  util: () => [util.format("%s %d %o", "a", 1, null), util.inspect({ a: new Map([[1, [2]]]) }), util.isDeepStrictEqual([NaN], [NaN]), util.types.isPromise(sleep(1))],
  async zlib() {
    const twice = Buffer.concat([zlib.gzipSync("a"), zlib.gzipSync("b")]);
    const failures = [() => zlib.inflateSync("not zlib"), () => zlib.gunzipSync(twice.subarray(0, 12)), () => zlib.unzipSync(twice, { maxOutputLength: 1 })];
    return [zlib.unzipSync(twice), zlib.crc32("b", zlib.crc32("a")), zlib.inflateRawSync(await util.promisify(zlib.deflateRaw)("é", { level: 1 })), await Promise.all(failures.map(thrown))];
  },
  async storage() {
    const storage = new AsyncLocalStorage();
    return [await storage.run(1, () => sleep(1).then(() => storage.getStore())), storage.getStore()];
  },
  async storageFollowsWork(upstream) {
    const storage = new AsyncLocalStorage();
    const seen = () => storage.getStore() ?? "none";
    const after = (schedule) => new Promise((resolve) => schedule(() => resolve(seen())));
    const shared = sleep(2);
    async function* generate() {
      await shared;
      yield seen();
    }
    const work = async () => [
      await after(queueMicrotask),
      await after(process.nextTick),
      await after(setImmediate),
      await shared.then(seen),
      await Promise.reject(new Error("caught")).catch(seen),
      // oxlint-disable-next-line no-thenable -- query builders return these
      await shared.then(() => ({ then: (resolve) => resolve(seen()) })),
      (await generate().next()).value,
      await storage.run("inner", () => sleep(1).then(seen)),
      await storage.exit(() => sleep(1).then(seen)),
      (await (await fetch(upstream)).text(), seen()),
    ];
    return [await Promise.all(["a", "b"].map((name) => storage.run(name, work))), seen()];
  },
  async storageIsDisabled() {
    const storage = new AsyncLocalStorage();
    const pending = storage.run("on", () => sleep(1).then(() => storage.getStore() ?? "none"));
    storage.disable();
    return pending;
  },
  async storageIsCaptured() {
    const storage = new AsyncLocalStorage();
    const seen = () => storage.getStore() ?? "none";
    let timer;
    const [bound, snapshot, resource, fired] = storage.run("made", () => [
      AsyncResource.bind(seen),
      AsyncLocalStorage.snapshot(),
      new AsyncResource("test"),
      new Promise((resolve) => (timer = setTimeout(() => resolve(seen()), 1))),
    ]);
    return storage.run("used", async () => [bound(), snapshot(seen), resource.runInAsyncScope(seen), (timer.refresh(), await fired), seen()]);
  },
});
