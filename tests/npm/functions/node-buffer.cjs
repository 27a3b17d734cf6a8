// Buffer and StringDecoder: results at the edges, and the words of their errors.
const buffer = require("node:buffer");
const { StringDecoder } = require("node:string_decoder");
const { inspect } = require("node:util");
const { probes } = require("./_cases.cjs");

const each = (values, probe) => values.map((value) => { try { return probe(value); } catch (error) { return `${error.code}: ${error.message}`; } });
const ODD = [undefined, null, -1, 1.5, NaN, Infinity, "1", 3, 9, 2 ** 40, true, {}];
const ENCODINGS = ["utf8", "UTF-16LE", "latin1", "ascii", "hex", "base64", "base64url", "nope"];
const sample = () => Buffer.from("f1e2d3c4b5a69788", "hex");
const methods = (pattern) => Object.keys(Buffer.prototype).filter((name) => pattern.test(name)).sort();

module.exports = probes([
  () => Object.keys(Buffer.prototype).sort(),
  () => [Object.keys(Buffer), buffer.kMaxLength, Buffer.name, sample().constructor.name, sample().map((byte) => byte >> 1), sample().filter((byte) => byte & 1)],
  () => each(methods(/^read/), (name) => sample()[name](0, 5)),
  () => each(methods(/^write\w/), (name) => each([-2, 100.7, 2 ** 47], (value) => { const bytes = Buffer.alloc(9); return [bytes[name](/Big/.test(name) ? BigInt(Math.trunc(value)) : value, 1, 6), bytes]; })),
  () => each(["readUInt8", "readInt16LE", "readUInt32BE", "readDoubleBE", "readIntBE"], (name) => each(ODD, (at) => sample()[name](at, 2))),
  () => each(ODD, (size) => sample().readUIntLE(0, size)),
  () => each([2n ** 63n, -(2n ** 63n)], (value) => sample().writeBigInt64BE(value)),
  () => each([-1, 1.5, NaN, "1", null, 1n, Symbol("s"), () => {}, Object.create(null), "a'".repeat(20), 2 ** 52], (size) => Buffer.alloc(size)),
  () => each([1, null, [1, 257, "3"], { length: 2, 0: 7 }, new Uint16Array([258]), Object("ab"), { type: "Buffer", data: [1] }, { [Symbol.toPrimitive]: () => "c" }, new DataView(new ArrayBuffer(2))], (value) => Buffer.from(value)),
  () => each(ODD, (at) => [each([at], () => Buffer.from(new ArrayBuffer(4), at < 0 ? 0 : at)), each([at], () => Buffer.from(new ArrayBuffer(4), 1, at))]),
  () => each(ENCODINGS, (encoding) => [Buffer.from("ab12é\ud83d", encoding), sample().toString(encoding, 1), Buffer.byteLength("abcdé=", encoding)]),
  () => each(ENCODINGS, (encoding) => { const bytes = Buffer.alloc(4); return [bytes.write("ab€cd", 1, encoding), bytes, Buffer.alloc(5, "abcd", encoding)]; }),
  () => each(ODD, (at) => [sample().toString("hex", at), sample().toString("hex", 1, at), sample().slice(at), sample().subarray(1, at)]),
  () => each(ODD, (at) => [each([at], () => sample().write("abc", at, 2)), each([at], () => sample().fill(1, at)), each([at], () => sample().compare(sample(), 0, at))]),
  () => each(ODD, (at) => each([[at], [0, at], [1, 1, at]], (range) => { const target = Buffer.alloc(5); return [sample().copy(target, ...range), target]; })),
  () => each(["b", "", "bcab", 98 + 256, Buffer.from("ca"), "x", {}], (needle) => [...ODD.filter((at) => at !== "1"), -9].map((at) => [Buffer.from("abcabc").indexOf(needle, at), Buffer.from("abcabc").lastIndexOf(needle, at)].join())),
  () => [Buffer.from("\u6100\u0062ab", "utf16le").indexOf("\u6261", "utf16le"), Buffer.from("aΣaΣ", "utf16le").lastIndexOf("Σ", "ucs2"), sample().includes("d3c4", "hex")],
  () => { const big = Buffer.alloc(5e6, "ab"); big.write("abc", 4999990); return [big.indexOf("abc"), big.lastIndexOf("abc"), big.equals(Buffer.from(big)), big.compare(Buffer.alloc(5e6, "ab"))]; },
  () => { const bytes = sample(); return [bytes.fill(bytes.subarray(1, 4)), each(["", Buffer.alloc(0), new Uint16Array([258]), true], (value) => sample().fill(value, 6))]; },
  () => each(["swap16", "swap32", "swap64"], (name) => [sample()[name](), each([3], (length) => Buffer.alloc(length)[name]())]),
  () => each([[[sample(), new Uint8Array(1)], 3], [[sample()], 10], [[sample(), "a"]], ["a"], [[sample()], -1]], (values) => Buffer.concat(...values)),
  () => each([[], [1], [1, 1], [5], [-1]], (range) => Buffer.copyBytesFrom(new Uint16Array([1, 2, 3]), ...range)),
  () => [inspect(Object.assign(sample(), { a: 1 })), inspect(Buffer.alloc(51)), JSON.stringify(sample()), sample().latin1Slice(1, 3), each([9], (end) => sample().utf8Slice(0, end))],
  () => each([sample(), Buffer.from("é"), new ArrayBuffer(1), "a"], (input) => [buffer.isUtf8(input), buffer.isAscii(input)]),
  () => each(["latin1", "ascii", "utf16le", "hex"], (encoding) => buffer.transcode(Buffer.from("aé€"), "utf8", encoding)),
  () => each(ENCODINGS, (encoding) => { const decoder = new StringDecoder(encoding); return [...Buffer.from("a€😀")].map((byte) => [decoder.write(Buffer.of(byte)), decoder.lastNeed, decoder.lastTotal].join()).concat(decoder.end()); }),
  () => each([null, 1], (chunk) => new StringDecoder().write(chunk)),
  () => { try { Buffer.alloc("1"); } catch (error) { return [String(error), Object.keys(error)]; } },
  () => each(["utf8Write", "hexWrite", "ucs2Write"], (name) => each([[], [1], [1, 2], [6, 2], [8], [9], [1.5, 2.5]], (range) => { const bytes = sample(); return [bytes[name]("abcdef", ...range), bytes]; })),
]);
