const { addAbortListener, getEventListeners, once } = require("node:events");
const { runInNewContext } = require("node:vm");
const { deflateSync } = require("node:zlib");

const { all, probes } = require("./_cases.cjs");

const through = (bytes, ...streams) => new Response(streams.reduce((stream, next) => stream.pipeThrough(next), new Blob(bytes).stream())).text();

module.exports = probes([
  () => all([() => new Event(), () => new Event("a", 1), () => new AbortSignal(), () => new EventTarget().dispatchEvent({ type: "a" }), () => new EventTarget().addEventListener("a", 1), () => AbortSignal.any([1])], (work) => work()),
  () => {
    const [target, seen] = [new EventTarget(), []];
    const listener = (event) => seen.push([event.eventPhase, event.currentTarget === target, event.isTrusted, event.detail]);
    for (const options of [true, false, { capture: true }]) target.addEventListener("a", listener, options);
    target.removeEventListener("a", listener);
    target.addEventListener("a", { handleEvent: (event) => (event.preventDefault(), event.stopImmediatePropagation()) });
    target.addEventListener("a", () => seen.push("late"));
    const event = new CustomEvent("a", { cancelable: true, detail: 1 });
    return [target.dispatchEvent(event), seen, event.currentTarget, event.returnValue, String(event), Object.keys(event), Event.AT_TARGET];
  },
  () => {
    const [first, second, seen] = [new AbortController(), new AbortController(), []];
    const either = AbortSignal.any([first.signal, second.signal]);
    const [nested, unheard] = [AbortSignal.any([either]), AbortSignal.any([first.signal, second.signal])];
    nested.onabort = () => seen.push("nested");
    either.onabort = (event) => seen.push(event.isTrusted);
    second.signal.onabort = () => seen.push(nested.aborted);
    second.abort(2);
    first.abort(1);
    return [seen, nested.reason, unheard.reason, getEventListeners(first.signal, "abort").length, first];
  },
  () => new Promise((resolve) => {
    const controller = new AbortController();
    controller.signal.onabort = (event) => event.stopImmediatePropagation();
    addAbortListener(controller.signal, ({ type }) => resolve(type));
    controller.abort();
  }),
  async () => {
    const [outer, inner] = [new MessageChannel(), new MessageChannel()];
    outer.port1.postMessage({ port: inner.port1 }, [inner.port1]);
    inner.port2.postMessage("early");
    const [{ port }] = await once(outer.port2, "message");
    const heard = await once(port, "message");
    for (const open of [outer.port1, inner.port2]) open.close();
    return [heard, (await once(port, "close")).length];
  },
  () => {
    const [sender, receiver] = [new BroadcastChannel("a"), new BroadcastChannel("a")];
    sender.postMessage(new Set([1]));
    return new Promise((resolve) => (receiver.onmessage = ({ data }) => resolve(data))).finally(() => [sender, receiver].map((channel) => channel.close()));
  },
  () => all([Symbol("a"), Promise.resolve(), new WeakMap(), [].values(), new Headers(), new ReadableStream(), Object(1n), JSON.parse('{"__proto__":1}'), new (class { a = 1; })(), new Blob(["a"]), runInNewContext("[new Map([[1, new Date(0)]])]")], (value) => structuredClone(value)),
  () => ((buffer) => [structuredClone(buffer, { transfer: [buffer] }).maxByteLength, buffer.byteLength])(new ArrayBuffer(1, { maxByteLength: 4 })),
  () => ((buffer) => all([[buffer, buffer], [{}], 1], (transfer) => structuredClone(1, { transfer })))(new ArrayBuffer(1)),
  () => all([() => new TextEncoder().encodeInto("a", new Int8Array(1)), () => new TextDecoder("utf-8", 1), () => new TextDecoder("latin1"), () => new TextDecoderStream("ascii").encoding], (work) => work()),
  () => all([[deflateSync("a")], [deflateSync("a").subarray(0, 4)], ["junk"]], (parts) => through(parts, new DecompressionStream("deflate"))),
  () => through(["é"], new CompressionStream("brotli"), new DecompressionStream("brotli")),
  () => [new ReadableStream(), new TransformStream()],
  () => [navigator.userAgent, navigator instanceof Navigator, navigator.hardwareConcurrency > 0, navigator.languages[0] === navigator.language, ["fetch", "setTimeout", "performance", "URL"].map((name) => Object.keys(globalThis).includes(name))],
]);
