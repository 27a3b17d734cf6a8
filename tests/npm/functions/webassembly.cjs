const cases = require("./_cases.cjs");

// Every length here fits one byte.
const sized = (bytes) => [bytes.length, ...bytes];
const list = (...items) => [items.length, ...items.flat()];
const name = (text) => sized([...Buffer.from(text)]);
const section = (id, ...items) => [id, ...sized(list(...items))];
const body = (...code) => sized([0, ...code, 0x0b]);
const [I32, I64] = [0x7f, 0x7e];
const FUNCTIONS = {
  // Calls the import with its argument.
  forward: [0, body(0x20, 0, 0x10, 0)],
  load: [0, body(0x20, 0, 0x2d, 0, 0)],
  grow: [0, body(0x20, 0, 0x40, 0)],
  divide: [0, body(0x41, 12, 0x20, 0, 0x6d)],
  recurse: [0, body(0x20, 0, 0x10, 5)],
  double: [1, body(0x20, 0, 0x20, 0, 0x7c)],
  indirect: [0, body(0x41, 4, 0x20, 0, 0x11, 0, 0)],
};
const BYTES = new Uint8Array([
  [0, 0x61, 0x73, 0x6d, 1, 0, 0, 0],
  section(1, [0x60, 1, I32, 1, I32], [0x60, 1, I64, 1, I64]),
  section(2, [...name("env"), ...name("back"), 0, 0]),
  section(3, ...Object.values(FUNCTIONS).map(([type]) => [type])),
  section(4, [0x70, 0, 2]),
  section(5, [1, 1, 3]),
  section(6, [I32, 1, 0x41, 7, 0x0b]),
  section(7, ...Object.keys(FUNCTIONS).map((key, index) => [...name(key), 0, index + 1]), [...name("table"), 1, 0], [...name("memory"), 2, 0], [...name("count"), 3, 0]),
  section(10, ...Object.values(FUNCTIONS).map(([, code]) => code)),
  [0, ...sized([...name("note"), 1, 2])],
].flat());

const start = (back = (value) => value + 1) => new WebAssembly.Instance(new WebAssembly.Module(BYTES), { env: { back } }).exports;

module.exports = cases.probes([
  () => [WebAssembly.validate(BYTES), WebAssembly.validate(BYTES.subarray(0, 20))],
  () => new WebAssembly.Module(BYTES.subarray(0, 20)),
  async () => Object.keys(await WebAssembly.instantiate(BYTES, { env: { back() {} } })).sort(),
  async () => WebAssembly.Module.exports(await WebAssembly.compileStreaming(new Response(BYTES, { headers: { "content-type": "application/wasm" } }))),
  () => WebAssembly.Module.imports(new WebAssembly.Module(BYTES)),
  () => WebAssembly.Module.customSections(new WebAssembly.Module(BYTES), "note").map((bytes) => [...new Uint8Array(bytes)]),
  () => WebAssembly.instantiate(BYTES, { env: { back: 1 } }),
  () => WebAssembly.instantiate(BYTES, {}),
  () => [start().forward(1), start().forward("2"), start().forward(), start().double(2n ** 62n)],
  () => start().double(1),
  () => start().divide(0),
  () => start().load(65536),
  () => start().recurse(0),
  () => start().indirect(1),
  () => start(() => JSON.parse("{")).forward(0),
  () => {
    const exports = start((depth) => (depth ? exports.forward(depth - 1) + 1 : 0));
    return exports.forward(20);
  },
  () => {
    const { memory, load, grow } = start();
    const before = new Uint8Array(memory.buffer).fill(9, 5, 6);
    return [load(5), grow(1), before.length, new Uint8Array(memory.buffer)[5], memory.grow(1), grow(1), memory.buffer.byteLength];
  },
  () => {
    const { table, indirect, divide, count } = start();
    table.set(0, divide);
    table.set(1, start().forward);
    return [indirect(0), indirect(1), table.get(0) === divide, table.grow(1), table.get(2), count.value++, count.value];
  },
  // Together these would pass the memory limit, if they were not collected.
  () => Array.from({ length: 2000 }, () => start().grow(2)).at(-1),
]);
