// node:util, and the messages of node:assert.
const assert = require("node:assert");
const util = require("node:util");
const { probes } = require("./_cases.cjs");

const { MIMEType, inspect, parseArgs, types } = util;
const each = (values, probe) => values.map((value) => { try { return probe(value); } catch (error) { return `${error.code}: ${error.message}`; } });
const options = { verbose: { type: "boolean", short: "v", multiple: true }, file: { type: "string", short: "f", default: "a" } };
const fails = () => { throw new TypeError("bad"); };

module.exports = probes([
  () => each(["-vvfb", "--file=b --verbose x", "-f b -- -v", "--no-verbose", "--file", "--file -v", "--verbose=1", "-x"], (line) => parseArgs({ args: line.split(" "), options, allowPositionals: true, allowNegative: true, tokens: true })),
  () => each([{ args: ["a"] }, { args: ["-ab", "--c=d", "e"], strict: false }, { args: [], options: { a: { type: "number" } } }, { args: [], options: { a: { type: "string", short: "ab" } } }], parseArgs),
  () => each([' Text/HTML ; Charset="a\\"b" x; charset=c; q=;r=1 ', 'a/b;c="', "text", "a b/c", "a/"], (text) => { const type = new MIMEType(text); return [type.essence, [...type.params], JSON.stringify(type)]; }),
  () => each([["a", "b c"], ["a b", ""], ["a", "\n"]], (pair) => { const type = new MIMEType("a/b"); type.params.set(...pair); return String(type); }),
  () => each(['B=1 # c\n#C=2\nexport A = "x\\ny" # "z"\r\nD=\'a\nb\'\nE=\nno\nF="open\nB=`2`', 1], util.parseEnv),
  () => each(["red", ["bold", "bgBlue"], "nope"], (format) => [util.styleText(format, "a\x1b[39mb\x1b[22mc", { validateStream: false }), util.styleText(format, "a")]),
  () => each([-2, -3008, -9999, 1, "1"], (errno) => [util.getSystemErrorName(errno), util.getSystemErrorMessage(errno), util.getSystemErrorMap().get(errno)]),
  () => each([["kitten", "sitting"], [["a", "b"], ["b", "c"]], ["", "a"], [1, 2]], (pair) => util.diff(...pair)),
  () => [new Map().keys(), Object(1n), async function* () {}, (function* () {})(), new Proxy(new Date(), {}), Object.create(Map.prototype), Object.setPrototypeOf(new Set(), null), { [Symbol.toStringTag]: "Arguments" }, new Error(), Buffer.alloc(1)].map((value) => Object.keys(types).filter((name) => types[name](value)).sort()),
  () => { const rejected = Promise.reject(3); rejected.catch(() => {}); return [Promise.resolve({ a: 1 }), rejected, new Promise(() => {})].map((promise) => inspect(promise, { breakLength: Infinity }).replace(/, \[?Symbol.*/, " }")); },
  () => { const { proxy, revoke } = Proxy.revocable({}, {}); revoke(); const trapped = new Proxy({ a: 1 }, { get: fails, ownKeys: fails }); return [inspect(trapped), inspect(trapped, { showProxy: true }), inspect(proxy)]; },
  () => [inspect({ [Symbol("a")]: /b(c)/ }, { colors: true }), inspect({ get a() { return fails(); } }, { getters: true }), inspect(Object.assign([1], { a: 2 })), inspect(Object.create(Map.prototype)), inspect(new Uint8Array(1e6)).length, inspect(async () => {})],
  () => [util.format("%s %d %j %o", class A {}, "0x1", { a: 1 }, [1]), util.format("%s", Object.create(null)), util.stripVTControlCharacters("\x1b[1ma")],
  () => each([1, Object.assign(() => {}, { [util.promisify.custom]: 1 }), function named(_a, _b) {}], (original) => [util.promisify(original).name, util.callbackify(original).name, util.callbackify(original).length]),
  () => each([[], [fails], [fails, {}]], (pair) => util.inherits(...pair)),
  () => new Promise((resolve) => util.callbackify(() => Promise.reject(0))((error) => resolve([error.code, error.reason]))),
  async () => { const controller = new AbortController(); const waited = util.aborted(controller.signal, controller); controller.abort(); return (await waited)?.type; },
  () => (function inner() { const sites = util.getCallSites(1); return sites.map(({ functionName, lineNumber }) => [functionName, lineNumber]); })(),
  () => each([[1, 2], ["a long text", "a long test"], [{ a: 1, b: [1] }, { a: 1, b: [1, 2] }], [Array(20).fill(1), [...Array(19).fill(1), 2]], [{}, {}], [new Error("a"), new Error("b")], [0, -0]], (pair) => each(["equal", "strictEqual", "deepEqual", "deepStrictEqual", "notDeepStrictEqual"], (name) => assert[name](...pair))),
  () => each([{ a: [1, 3] }, { a: [3, 1] }, { b: new Set([{}]) }, { b: new Set([{}, {}]) }, { c: new Map([[1, {}]]) }, { d: new Date(1) }, { e: undefined }], (part) => assert.partialDeepStrictEqual({ a: [1, 2, 3], b: new Set([{ x: 1 }]), c: new Map([[1, { y: 2 }]]), d: new Date(0) }, part)),
  () => each([TypeError, RangeError, /bad/, /good/, { message: /ba/ }, { message: "good", name: "TypeError" }, () => false, {}, "bad", 1], (expected) => assert.throws(fails, expected)),
  () => each([() => assert.throws(() => {}, Error, "why"), () => assert.doesNotThrow(fails), () => assert(0, "why"), () => assert.strict.equal(1, "1", "why"), () => assert.fail(), () => assert.match("a", /b/), () => assert.ifError(0), () => assert.equal(1)], (work) => work()),
  () => Promise.all([async () => fails(), async () => {}, () => 1].map((work) => assert.rejects(work, TypeError).catch((error) => error.message))),
  () => each([[new Date(NaN), new Date(NaN)], [new Blob(["a"]), new Blob(["bc"])], [new Event("a"), new Event("b")], [AbortSignal.abort(1), AbortSignal.abort(2)], [Object.assign(Buffer.alloc(1), { a: 1 }), Buffer.alloc(1)], [1, 1].map((get) => Object.assign(new Set([1]), { get }))], (pair) => util.isDeepStrictEqual(...pair)),
  () => each([() => Buffer.alloc(2e7), () => new Set(Array.from({ length: 3000 }, (_, id) => ({ id })))], (make) => [util.isDeepStrictEqual(make(), make()), assert.partialDeepStrictEqual(make(), make())]),
]);
