// node:zlib. Compressed bytes may differ from Node's, so the cases compare what is read back.
const { once } = require("node:events");
const { buffer: collect } = require("node:stream/consumers");
const { setTimeout: sleep } = require("node:timers/promises");
const { promisify } = require("node:util");
const zlib = require("node:zlib");
const { probes } = require("./_cases.cjs");

const { constants } = zlib;
const each = (values, probe) => values.map((value) => { try { return probe(value); } catch (error) { return `${error.code} ${error.errno}: ${error.message}`; } });
const text = Buffer.from(Array.from({ length: 3000 }, (_, n) => `line ${n * n}`).join("\n"));
const dictionary = Buffer.from("the quick brown fox jumps over the lazy dog");
const PAIRS = [["Gzip", "Gunzip"], ["Deflate", "Unzip"], ["DeflateRaw", "InflateRaw"], ["BrotliCompress", "BrotliDecompress"]];
const fast = { params: { [constants.BROTLI_PARAM_QUALITY]: 4 } };
const sync = (kind, ...values) => zlib[`${kind[0].toLowerCase()}${kind.slice(1)}Sync`](...values);

module.exports = probes([
  () => each(PAIRS, ([pack, unpack]) => [sync(unpack, sync(pack, text, fast)).equals(text), sync(unpack, sync(pack, "")), each([0, 20], (end) => sync(unpack, sync(pack, text, fast).subarray(0, end)))]),
  () => each([0, 5, 11], (quality) => String(zlib.brotliDecompressSync(zlib.brotliCompressSync(dictionary, { params: { [constants.BROTLI_PARAM_QUALITY]: quality, [constants.BROTLI_PARAM_LGWIN]: 16 } })))),
  () => each([{ 99: 1 }, { 1: "a" }, { 4: 111 }], (params) => zlib.brotliCompressSync("a", { params })),
  () => each([{ level: 10 }, { windowBits: 8 }, { memLevel: "1" }, { strategy: Infinity }, { chunkSize: 1 }, { flush: 6 }, { dictionary: "a" }, { maxOutputLength: 5 }], (options) => zlib.gzipSync(text, options)),
  () => each([{ level: 0 }, { windowBits: 9 }, { memLevel: 1 }, { strategy: constants.Z_HUFFMAN_ONLY }], (options) => { const packed = zlib.deflateSync(text, options); return [packed[0], packed.length > zlib.deflateSync(text).length, zlib.inflateSync(packed, options).equals(text)]; }),
  () => each([dictionary, undefined, Buffer.from("other")], (known) => String(zlib.inflateSync(zlib.deflateSync(dictionary, { dictionary }), { dictionary: known }))),
  () => { const packed = zlib.deflateRawSync(dictionary, { dictionary }); return [packed.length < 10, String(zlib.inflateRawSync(packed, { dictionary }))]; },
  () => each([zlib.gzipSync("b"), Buffer.alloc(3), Buffer.from("junk")], (rest) => String(zlib.unzipSync(Buffer.concat([zlib.gzipSync("a"), rest])))),
  () => each(["Gunzip", "Inflate", "InflateRaw", "BrotliDecompress"], (kind) => sync(kind, Buffer.alloc(9, 0xff))),
  () => { const packed = zlib.deflateSync("a"); const { buffer, engine } = zlib.inflateSync(Buffer.concat([packed, text]), { info: true }); return [buffer, engine.bytesWritten === packed.length, engine instanceof zlib.Inflate]; },
  async () => String(await promisify(zlib.brotliDecompress)(await promisify(zlib.brotliCompress)("abc"))),
  () => Promise.all(PAIRS.map(async ([pack, unpack]) => {
    const [packer, unpacker] = [zlib[`create${pack}`](fast), zlib[unpack]()];
    packer.pipe(unpacker).setEncoding("utf8");
    packer.write("first");
    packer.flush();
    const [early] = await once(unpacker, "data");
    packer.end("second");
    return [early, await once(unpacker, "data"), await once(unpacker, "close"), packer.bytesWritten, unpacker._handle];
  })),
  async () => {
    const deflate = zlib.createDeflate({ level: 9 });
    const output = collect(deflate);
    deflate.write(text);
    deflate.params(0, constants.Z_DEFAULT_STRATEGY, () => deflate.end(text));
    return [(await output).length > text.length, zlib.inflateSync(await output).equals(Buffer.concat([text, text]))];
  },
  async () => {
    const deflate = zlib.createDeflate();
    deflate.write("forgotten");
    await new Promise((resolve) => deflate.flush(resolve));
    deflate.read();
    deflate.reset();
    return String(zlib.inflateSync(await collect(deflate.end("kept"))));
  },
  async () => {
    const gunzip = zlib.createGunzip().end(zlib.gzipSync(Buffer.alloc(4e6)));
    await sleep(30);
    return [gunzip.readableLength <= 128 * 1024, (await collect(gunzip)).length];
  },
  async () => { const inflate = zlib.createInflate(); inflate.write(Buffer.concat([zlib.deflateSync("a"), text])); return collect(inflate); },
  async () => { const gunzip = zlib.createGunzip().end(zlib.gzipSync(text).subarray(0, 99)).resume(); const [{ code, errno }] = await once(gunzip, "error"); return [code, errno, gunzip._closed]; },
  // minizlib keeps the handle open from one synchronous call to the next.
  () => {
    const gzip = new zlib.Gzip();
    const handle = Object.assign(gzip._handle, { close() {} });
    return String(zlib.gunzipSync(Buffer.concat([0, 2, 4].map((flush) => Buffer.from(Object.assign(gzip, { _handle: handle })._processChunk(Buffer.from(`${flush}`), flush))))));
  },
  // pngjs calls the constructor on its own object, and then the handle.
  () => {
    const [inflate, packed, output] = [Object.create(zlib.Inflate.prototype), zlib.deflateSync("abc"), Buffer.alloc(5)];
    zlib.Inflate.call(inflate);
    inflate._handle.writeSync(inflate._finishFlushFlag, packed, 0, packed.length, output, 1, 4);
    return [output, inflate._writeState];
  },
  () => [constants.Z_MAX_CHUNK, zlib.Z_FINISH, zlib.codes, each([["a", 7], [1], ["a", -1]], (values) => zlib.crc32(...values))],
  async () => {
    const [gzip, seen] = [zlib.createGzip(), []];
    const output = collect(gzip);
    gzip.write("a");
    gzip.flush(() => seen.push("open"));
    gzip.end().flush(constants.Z_SYNC_FLUSH, () => seen.push("ending"));
    const packed = await output;
    await new Promise((resolve) => gzip.flush(resolve));
    return [seen, zlib.gunzipSync(packed), each([99], (kind) => zlib.createGzip().flush(kind)).map((result) => typeof result)];
  },
  () => each([{}, { [constants.BROTLI_DECODER_PARAM_LARGE_WINDOW]: true }], (params) => zlib.brotliDecompressSync(zlib.brotliCompressSync("a", { params: { [constants.BROTLI_PARAM_LARGE_WINDOW]: true, [constants.BROTLI_PARAM_LGWIN]: 16 } }), { params })),
]);
