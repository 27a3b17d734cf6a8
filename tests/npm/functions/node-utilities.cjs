// Events, streams, util, assert, console, process and diagnostics channels, at their edges.
const assert = require("node:assert");
const { AsyncLocalStorage } = require("node:async_hooks");
const { Console } = require("node:console");
const { createSecretKey } = require("node:crypto");
const diagnostics = require("node:diagnostics_channel");
const EventEmitter = require("node:events");
const { isBuiltin } = require("node:module");
const { isIP } = require("node:net");
const querystring = require("node:querystring");
const stream = require("node:stream");
const { text } = require("node:stream/consumers");
const util = require("node:util");

const { probes, thrown } = require("./_cases.cjs");

const { Duplex, PassThrough, Readable, Writable } = stream;
const { errorMonitor, on, once } = EventEmitter;
const all = (values, probe) => Promise.all(values.map((value) => thrown(() => probe(value))));
const nothing = () => {};
const cycle = (value) => Object.assign(value, { self: value });
const coded = (code) => Object.assign(new Error(code), { code });

function passes(check) {
  try {
    return check() === undefined;
  } catch {
    return false;
  }
}

/** Returns everything that `work` gives to its argument. */
async function seen(work) {
  const values = [];
  await work((...value) => void values.push(value));
  return values;
}

const printed = (work, options) => seen((see) => work(new Console({ stdout: new Writable({ decodeStrings: false, write: (line, _, done) => done(see(line)) }), ...options })));

module.exports = probes([
  () => ((emitter) => [emitter.listenerCount("a", nothing), emitter.listenerCount("a", all), emitter.listenerCount("a"), emitter.constructor === EventEmitter])(new EventEmitter().on("a", nothing).once("a", nothing)),
  () => seen((see) => new EventEmitter().on(errorMonitor, see).on("error", see).emit("error", 1)),
  () => seen(async (see) => see(await thrown(() => new EventEmitter().on(errorMonitor, see).emit("error", "text")))),
  () => new Promise((resolve) => new EventEmitter({ captureRejections: true }).on("error", resolve).on("a", () => Promise.reject(1)).emit("a")),
  () => new Promise((resolve) => Object.assign(new EventEmitter({ captureRejections: true }), { [EventEmitter.captureRejectionSymbol]: (...values) => resolve(values) }).on("a", () => Promise.reject(1)).emit("a", 2)),
  () => ((emitter) => [once(emitter, "a") && emitter.emit("a"), emitter.listenerCount("a"), emitter.listenerCount("error")])(new EventEmitter()),
  () => ((emitter, events = on(emitter, "a")) => Promise.all([events.next(), events.next(), emitter.emit("a", 1), emitter.emit("a", 2)]))(new EventEmitter()),
  () => ((source) => [on(source, "a", { highWaterMark: 1 }) && source.emit("a"), source.isPaused(), source.emit("a"), source.isPaused()])(new PassThrough()),
  () => once(new EventEmitter(), "a", { signal: AbortSignal.abort() }),

  () => ["isDestroyed", "isDisturbed", "isErrored", "isReadable", "isWritable"].map((name) => stream[name](new PassThrough())),
  () => ((pair) => text(Duplex.fromWeb(pair).end("through")))(Duplex.toWeb(new PassThrough())),
  () => Readable.toWeb(Readable.from([Buffer.from("a")], { objectMode: false })).getReader().read().then(({ value }) => value),
  () => ((source) => Readable.toWeb(source).cancel(coded("WHY")).then(() => [source.destroyed, source.errored.code]))(new PassThrough()),
  () => ((source, web = Readable.toWeb(source)) => (source.destroy(coded("BROKEN")), text(web)))(new PassThrough()),
  () => ((sink, writer = Writable.toWeb(sink).getWriter()) => (sink.destroy(), writer.closed))(new PassThrough()),
  () => once(Readable.fromWeb(new ReadableStream({ start: (controller) => controller.error(coded("EARLY")) })), "close"),
  () => seen((see) => stream.promises.pipeline(Readable.from(["a"]), new TransformStream(), Writable.fromWeb(new WritableStream({ write: (chunk) => see(String(chunk)), close: see })))),
  () => Readable.from([1, 2, 3]).map((value) => value * 2).filter((value) => value > 2).toArray(),
  () => text(stream.compose(new PassThrough(), async function* (source) { yield* source; }).end("a")),
  () => text(Duplex.from(new Blob(["blob"]))),

  () =>
    [
      [new URL("http://a/"), new URL("http://b/")],
      [new Error("a", { cause: 1 }), new Error("a", { cause: 2 })],
      [new AggregateError([1]), new AggregateError([2])],
      [createSecretKey("a", "utf8"), createSecretKey("b", "utf8")],
      [Object.assign(/a/g, { lastIndex: 1 }), /a/g],
      [cycle({}), cycle({})],
      [cycle({}), { self: cycle({}) }],
      [[NaN, 0], [NaN, -0]],
      [new Set([{ a: 1 }, 2]), new Set([2, { a: "1" }])],
      [new Map([[{}, 1], [1, {}]]), new Map([[1, {}], [{}, 1]])],
      [new Map([[1, 1]]), new Map([[1, 2]])],
      [Buffer.of(1), Uint8Array.of(1)],
      [Float32Array.of(0), Float32Array.of(-0)],
      [Object(1), Object(2)],
      [new Date(1), new Date(2)],
      [{ [errorMonitor]: 1 }, {}],
      [{ a: undefined }, { b: undefined }],
      [Array(1), [undefined]],
    ].map((pair) => `${util.isDeepStrictEqual(...pair)} ${passes(() => assert.deepEqual(...pair))}`),
  () => all([() => assert.equal(NaN, NaN), () => assert.match("a", /b/), () => assert.ifError(0), () => assert.rejects(async () => {}), () => assert.throws(() => assert.fail(), { code: "OTHER" }), () => assert.notEqual(NaN, NaN), () => assert(false, coded("MINE"))], (check) => check()),
  () => [Object.create(Date.prototype), new (class extends Map {})(), Map.prototype, Object.create(Uint8Array.prototype), Buffer.of(), new WeakSet(), /a/, new DataView(new ArrayBuffer())].map((value) => Object.keys(util.types).filter((name) => util.types[name](value)).sort().join()),
  () => new Promise((resolve) => util.callbackify(() => Promise.reject(null))((error) => resolve([error.code, error.reason]))),
  () => all([["red", "a", { validateStream: false }], [["bold", "red"], "a", { validateStream: false }], ["pink", "a"]], (values) => util.styleText(...values)),
  () => [util.format("%s %i %j %c%%", 1n, 1.5, { a: 1 }, "css", -0), util.inspect(new (class A { b = new Set([1]); })()), util.inspect(process.env.NONE), util.inspect(new Proxy({ a: 1 }, {}))],
  () => [new WeakMap(), async function named() {}, Object(1n), Symbol("a"), Object.create(null)].map((value) => util.inspect(value)),

  () => printed((out) => [[{ a: 1, b: "x" }, { b: [1] }, 3], new Map([["k", 1]]), new Set([1]), "plain"].forEach((data) => out.table(data))),
  () => printed((out) => [out.table({ row: { a: 1, b: 2 } }, ["b"]), out.group("g"), out.log({ a: { b: 1 } }), out.groupEnd(), out.count("%s")], { groupIndentation: 4, inspectOptions: { depth: 0 } }),
  () => [(process.env.PROBE = 1), process.env.PROBE, (process.env.PROBE = undefined), process.env.PROBE, delete process.env.PROBE, "PROBE" in process.env, typeof structuredClone(process.env)],
  () => new Promise((resolve) => process.once("warning", ({ name, code, message }) => resolve([name, code, message])).emitWarning("probe", { type: "Mine", code: "M1" })),
  () => [typeof process.memoryUsage.rss(), require("node:inspector").url(), isBuiltin("test"), isBuiltin("node:test"), require("node:domain").active ?? null],
  () => [(Object.create(process.env).PROBE = "1"), process.env.PROBE],
  () => {
    const [usual, offset] = [process.env.TZ, () => new Date(0).getTimezoneOffset()];
    const offsets = ["Asia/Kolkata", "America/New_York"].map((zone) => ((process.env.TZ = zone), offset()));
    if (usual === undefined) delete process.env.TZ;
    else process.env.TZ = usual;
    return [offsets, offset()];
  },
  () => process.nextTick(1),
  () => ["::ffff:1.2.3.4", "::ffff:01.2.3.4", "::1.2.3", "1::2::3", "fe80::1%eth0", "1:2:3:4:5:6:7::", "01.2.3.4", "1.2.3.4\n", "", undefined, 1].map(isIP),
  () => [querystring.parse("a=%zz&b&=c&a=+", null, null, { maxKeys: 3 }), querystring.stringify({ a: null, b: 1n, c: [], d: NaN }), querystring.unescape("%E2%82")],

  () =>
    seen(async (see) => {
      const [tracing, storage] = [diagnostics.tracingChannel("probe"), new AsyncLocalStorage()];
      const handlers = Object.fromEntries(["start", "end", "asyncStart", "asyncEnd", "error"].map((phase) => [phase, (trace) => see(phase, { ...trace })]));
      tracing.subscribe(handlers);
      tracing.start.bindStore(storage, ({ id }) => id);
      see(tracing.traceSync(() => storage.getStore(), { id: 1 }));
      see(await tracing.tracePromise(() => Promise.reject("no"), { id: 2 }).catch(String));
      await new Promise((resolve) => tracing.traceCallback(setImmediate, 0, { id: 3 }, null, resolve, null, "yes"));
      see(tracing.unsubscribe(handlers), tracing.start.unbindStore(storage), diagnostics.hasSubscribers("constructor"));
    }),
]);
