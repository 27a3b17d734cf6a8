// Buffer, StringDecoder, zlib and crypto, at their edges.
const buffer = require("node:buffer");
const crypto = require("node:crypto");
const { Readable } = require("node:stream");
const { buffer: collect } = require("node:stream/consumers");
const { pipeline } = require("node:stream/promises");
const { StringDecoder } = require("node:string_decoder");
const { promisify } = require("node:util");
const zlib = require("node:zlib");

const { all, probes } = require("./_cases.cjs");

const bytes = (...values) => Uint8Array.from(values);
const abc = () => Buffer.from("abcabc");
const sha = () => crypto.createHash("sha1");
const ENCODINGS = ["utf8", "UTF-8", "utf16le", "ucs2", "latin1", "binary", "ascii", "hex", "base64", "base64url", "none"];
const PLACES = [undefined, null, 0, 1, 1.5, -1, -9, 5, 6, 9, NaN, Infinity, "1"];
const TEXT = Array.from({ length: 3000 }, (_, index) => index % 700).join();

module.exports = probes([
  () => [abc().equals(bytes(1)), Buffer.of(1).equals(bytes(1)), abc().copy(new Uint8Array(2)), abc().indexOf(bytes(98, 99)), abc().includes(bytes(99, 98))],
  () => [Buffer.compare(bytes(1, 2).subarray(1), bytes(1)), abc().compare(bytes(98), 0, 1, 1, 2), Buffer.alloc(3, bytes(1, 2)), Buffer.concat([bytes(1, 2), abc()], 3)],
  () => all(["a", 1, null, [97]], (value) => abc().equals(value)),
  () => all(PLACES, (at) => ["", "bc", 98, 354, bytes()].map((value) => [abc().indexOf(value, at), abc().lastIndexOf(value, at)]).join()),
  () => all(ENCODINGS, (encoding) => Buffer.from("x6162é", encoding).indexOf("62", encoding)),
  () => all(PLACES, (at) => abc().readUInt8(at)),
  () => all(PLACES, (at) => abc().readInt32BE(at)),
  () => all(PLACES, (size) => abc().readUIntLE(0, size)),
  () => all(PLACES, (at) => abc().writeUint16LE(1, at)),
  () => all(PLACES, (at) => [abc().toString("utf8", at), abc().toString("ascii", 0, at), abc().toString("hex", 1, at), abc().slice(at)]),
  () => all(PLACES, (at) => abc().write("xy", at)),
  () => all(PLACES, (length) => abc().write("xy", 0, length)),
  () => all(PLACES, (at) => abc().fill("xy", at)),
  () => all(PLACES, (at) => abc().fill(1, 1, at)),
  () => all(PLACES, (at) => abc().compare(abc(), at)),
  () => all([undefined, 1, 1.5, -1, 6, 9, NaN], (at) => [abc().copy(Buffer.alloc(4), at), abc().copy(Buffer.alloc(4), 0, 1, at)]),
  () => all(PLACES, (size) => Buffer.alloc(size).length),
  () => all([256, -1, 1.9, "7", NaN, undefined], (value) => ((target) => [target.writeUInt8(value), target])(Buffer.alloc(1))),
  () => all([2 ** 23, -(2 ** 23), -2], (value) => ((target) => [target.writeIntBE(value, 0, 3), target])(Buffer.alloc(3))),
  () => all([-1n, 2n ** 64n, 5n, 5], (value) => ((target) => [target.writeBigUint64BE(value), target.readBigInt64LE()])(Buffer.alloc(8))),
  () => all([1e40, -0, 0.1, 1e-45, 16777217, 16777219], (value) => ((target) => [target.writeFloatBE(value), target.readFloatBE()])(Buffer.alloc(4))),
  () => Buffer.alloc(3).readUInt32BE(0),
  () => [abc().slice(1, Infinity), Buffer.from("\ud800"), Buffer.from("\ud800", "utf16le")],
  () => all(ENCODINGS, (encoding) => ["aé€😀", "6g", "YQ==YQ==", "Y Q\n-_", "616"].map((text) => [Buffer.from(text, encoding), Buffer.byteLength(text, encoding)])),
  () => all(ENCODINGS, (encoding) => Buffer.of(0xef, 0xbb, 0xbf, 0xff, 0xe2, 0x82, 0x41, 0xed, 0xa0, 0x80, 0xd8).toString(encoding)),
  () => all(ENCODINGS, (encoding) => ((target) => [target.write("61é😀", 1, encoding), target, Buffer.alloc(5, "61", encoding)])(Buffer.alloc(6))),
  () => all([1, null, {}, [257, "1"], new Uint16Array([258]), new DataView(new ArrayBuffer(2)), Object("a"), abc().toJSON(), { length: 1 }], Buffer.from),
  () => all([[1], [1, 2], [9], [1, 9], [1, -1], ["1"]], (range) => Buffer.from(bytes(1, 2, 3).buffer, ...range)),
  () => all([[[abc()], 8], [["a"]], ["a"], [[abc()], -1]], (values) => Buffer.concat(...values)),
  () => [Buffer.copyBytesFrom(new Uint16Array([1, 2, 3]), 1, 1), Buffer.alloc(52), Buffer.alloc(0), abc().map((byte) => byte + 1), Buffer.isEncoding(["hex"])],
  () => [buffer.isUtf8(bytes(0xff)), buffer.isUtf8(Buffer.from("\ufeffé")), Buffer.isBuffer(bytes())],
  () => buffer.isUtf8("text"),

  () => all(ENCODINGS, (encoding) => ((decoder) => [decoder.encoding, ...[...Buffer.from("a€😀")].map((byte) => decoder.write(bytes(byte))), decoder.end()])(new StringDecoder(encoding))),
  () => ((decoder) => [...Buffer.from("a😀", "utf16le")].map((byte) => decoder.write(bytes(byte))).join("") + decoder.end(bytes(0x3d, 0xd8)))(new StringDecoder("utf16le")),
  () => ((decoder) => [decoder.write(bytes(0xe2, 0x82)), decoder.write(bytes(0x41, 0xf0)), decoder.end(), decoder.write(new Uint16Array([0x6968])), decoder.write("text")])(new StringDecoder()),
  () => new StringDecoder().write([104]),
  () => Readable.from([bytes(251), bytes(255)], { objectMode: false, encoding: "base64url" }).toArray(),

  () => [typeof zlib.Gunzip().pipe, zlib.createGzip() instanceof zlib.Gzip, zlib.createGzip().constructor.name, typeof zlib.gzipSync("a", { info: true }).engine],
  () => ((result) => [result.buffer, result.engine.bytesWritten])(zlib.inflateSync(Buffer.concat([zlib.deflateSync("a"), abc()]), { info: true })),
  () => all([{ level: 10 }, { level: "1" }, { level: 0 }, { memLevel: 0 }, { strategy: 9 }, { windowBits: 16 }, { chunkSize: 1 }, { maxOutputLength: 0 }, null], (options) => zlib.deflateSync("a", options)),
  () => all([9, 12, 15], (windowBits) => ((packed) => [packed.subarray(0, 2), String(zlib.inflateSync(packed, { windowBits })) === TEXT])(zlib.deflateSync(TEXT, { windowBits }))),
  () => [zlib.gzipSync(""), zlib.deflateRawSync("a", { finishFlush: zlib.constants.Z_SYNC_FLUSH }), zlib.gunzipSync(zlib.gzipSync("abc").subarray(0, -8), { finishFlush: zlib.constants.Z_SYNC_FLUSH })],
  () => all([zlib.gunzipSync, zlib.inflateSync, zlib.unzipSync, zlib.brotliDecompressSync], (unpack) => unpack(Buffer.alloc(0))),
  () => all([zlib.gunzip, zlib.inflate, zlib.inflateRaw], (unpack) => promisify(unpack)("not packed").catch(({ errno, code }) => [errno, code])),
  () => all([Buffer.alloc(3), abc()], (tail) => zlib.gunzipSync(Buffer.concat([zlib.gzipSync("a"), tail]))),
  () => all([[1, () => {}], ["a"], ["a", { level: 99 }, () => {}]], (values) => zlib.gzip(...values)),
  () => collect(Readable.from([...zlib.gzipSync("ab")].map((byte) => Buffer.of(byte))).pipe(zlib.createUnzip())),
  () => collect(zlib.createGunzip().end()),
  () => all([1, "a"], (data) => zlib.crc32(data, 7)),

  async () => ((hash) => pipeline(Readable.from(["a"]), hash).then(() => hash.digest("hex")))(sha()),
  () => [sha().end("a").read(), sha() instanceof crypto.Hmac, crypto.createHmac("md5", "") instanceof crypto.Hmac],
  () => all(ENCODINGS, (encoding) => [sha().update("6162", encoding).digest("hex"), sha().digest(encoding)]),
  () => all([1, undefined, [1]], (data) => sha().update(data)),
  () => all([[1.5, 8, "sha1"], [0, 8, "sha1"], ["1", 8, "sha1"], [1, -1, "sha1"], [1, 8], [1, 2, "SHA-256"]], (values) => crypto.pbkdf2Sync("p", "s", ...values)),
  () => all([{ N: 2 ** 15 }, { N: 3 }, { N: 16, maxmem: 100 }, { cost: 16, blockSize: 1, parallelization: 2 }, { N: 16, r: 0 }], (options) => crypto.scryptSync("p", "s", 4, options)),
  () => all([[5], [1, 4], [-1], [1, 0]], (range) => crypto.randomFillSync(Buffer.alloc(4), ...range)),
  () => all([[1.5], [2, 2], ["3"], [1]], (range) => crypto.randomInt(...range)),
  () => all([["aes", 100], ["aes", 192], ["hmac", 20], ["rsa", 128]], ([type, length]) => crypto.generateKeySync(type, { length }).symmetricKeySize),
  () => all([20, 5], (outputLength) => crypto.createHash("sha1", { outputLength }).digest().length),
  () => [crypto.hash("md5", bytes(1), "buffer"), crypto.createHmac("md5", "61", { encoding: "hex" }).digest("hex"), crypto.createSecretKey(abc()).export({ format: "jwk" })],
]);
