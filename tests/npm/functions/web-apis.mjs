import cases from "./_cases.cjs";

const { thrown } = cases;
const hex = (bytes) => Buffer.from(bytes).toString("hex");
const utf8 = (text) => new TextEncoder().encode(text);
const json = async (...request) => (await fetch(...request)).json();
const streamOf = (...chunks) => ReadableStream.from(chunks);

const GLOBALS = "AbortController AbortSignal Blob Buffer Event EventTarget File FormData Headers MessageChannel ReadableByteStreamController ReadableStream Request Response TextDecoder TransformStream URL URLSearchParams WritableStream";
const MEMBERS = { assert: "AssertionError", async_hooks: "AsyncLocalStorage AsyncResource", crypto: "KeyObject", events: "EventEmitter", http: "Agent ClientRequest IncomingMessage", stream: "Duplex PassThrough Readable Stream Transform Writable" };

export default cases({
  globalNames: () => GLOBALS.split(" ").map((name) => globalThis[name].name),
  memberNames: () => Promise.all(Object.entries(MEMBERS).map(([module, names]) => import(`node:${module}`).then((found) => names.split(" ").map((name) => found.default[name].name)))),
  slashes: () => ["///b.example/", "/\\/b.example"].map((input) => new URL(input, "http://a.example/").href),
  streamOfText: () => ReadableStream.from("ab").getReader().read().then(({ value }) => value),
  composedPath: () => new Event("a").composedPath(),
  fetch: (url) => json(new URL(`${url}/echo?a=b c`), { method: "put", headers: [["X-Probe", " 1"]], body: "é" }),
  bodies: (url) => Promise.all([new Uint8Array([65]), new Blob(["b"], { type: "a/b" }), new URLSearchParams("a=1"), undefined].map((body) => json(`${url}/echo`, { method: "POST", body }))),
  head: (url) => fetch(`${url}/echo`, { method: "HEAD" }).then((r) => [r.ok, r.statusText, r.type, r.body, r.headers.getSetCookie()]),
  concurrent: (url) => Promise.all(Array.from({ length: 20 }, async () => (await fetch(`${url}/meet/20`)).text())),
  async streamedDown(url) {
    const reader = (await fetch(`${url}/hold`)).body.pipeThrough(new TextDecoderStream()).getReader();
    return [await reader.read(), await (await fetch(`${url}/meet/2`)).text(), await reader.read(), await reader.read()];
  },
  streamedUp: (url) => json(`${url}/echo`, { method: "POST", body: streamOf(utf8("a"), utf8("b")), duplex: "half" }),
  large: async (url) => (await (await fetch(`${url}/mirror`, { method: "POST", body: new Uint8Array(5e6) })).arrayBuffer()).byteLength,
  redirects: (url) => Promise.all([301, 303, 307].map((status) => json(`${url}/redirect/${status}`, { method: "POST", body: "b", headers: { authorization: "x" } }))),
  manual: (url) => fetch(`${url}/redirect/302`, { redirect: "manual" }).then((r) => [r.status, r.headers.get("location"), r.redirected]),
  refusedRedirects: async (url) => [await thrown(() => fetch(`${url}/loop`)), await thrown(() => fetch(`${url}/loop`, { redirect: "error" }))],
  encoded: (url) => Promise.all(["gzip", "deflate", "br"].map(async (name) => (await (await fetch(`${url}/encoded/${name}`)).text()).length)),
  cut: (url) => thrown(async () => (await fetch(`${url}/cut`)).text()),
  timeout: (url) => thrown(() => fetch(`${url}/never`, { signal: AbortSignal.timeout(10) })),
  async abortedBody(url) {
    const controller = new AbortController();
    const reading = (await fetch(`${url}/hold`, { signal: controller.signal })).text();
    controller.abort();
    return [await thrown(() => reading), await (await fetch(`${url}/meet/2`)).text()];
  },
  async form(url) {
    const body = new FormData();
    body.append('a"é', "one\ntwo");
    body.append("file", new Blob([new Uint8Array([0, 255])], { type: "image/png" }), "é.png");
    const form = await (await fetch(`${url}/mirror`, { method: "POST", body })).formData();
    const file = form.get("file");
    return [[...form.keys()], form.get('a"é'), file.name, file.type, hex(await file.arrayBuffer())];
  },
  dataUrl: async () => (await fetch("data:text/plain;base64,w6k=")).text(),
  async headers() {
    const headers = new Headers({ B: "1", a: "2" });
    headers.append("b", "3");
    return [[...headers], headers.get("none"), await thrown(() => headers.set("a b", "")), await thrown(() => headers.set("a", "1\r\nb: 2"))];
  },
  async request() {
    const first = new Request("http://a.example/x/../y", { method: "post", body: "é" });
    const [clone, second] = [first.clone(), new Request(first, { redirect: "manual" })];
    return [second.url, second.method, second.redirect, [...second.headers], first.bodyUsed, await second.text(), await clone.text(), await thrown(() => new Request("/x"))];
  },
  async response() {
    const response = Response.json({ a: 1 }, { status: 201 });
    const copy = new Response(response.clone().body, response);
    return [copy.status, [...copy.headers], await copy.json(), await response.text(), await thrown(() => response.text()), await thrown(() => new Response("", { status: 204 }))];
  },
  async streams() {
    const doubled = new TransformStream({ transform: (chunk, controller) => controller.enqueue(chunk + chunk) });
    const bytes = streamOf("é", "b").pipeThrough(doubled).pipeThrough(new TextEncoderStream());
    return new Response(bytes.pipeThrough(new CompressionStream("gzip")).pipeThrough(new DecompressionStream("gzip"))).text();
  },
  async text() {
    const [decoder, target] = [new TextDecoder(), new Uint8Array(4)];
    const pieces = [decoder.decode(new Uint8Array([0xef, 0xbb, 0xbf, 0xc3]), { stream: true }), decoder.decode(new Uint8Array([0xa9, 0xff]))];
    const fatal = await thrown(() => new TextDecoder("utf8", { fatal: true }).decode(new Uint8Array([0xff])));
    return [pieces, fatal, new TextDecoder("shift_jis").decode(new Uint8Array([0x82, 0xa0])), new TextEncoder().encodeInto("a😀", target), hex(utf8("\ud800"))];
  },
  events() {
    const [target, controller, seen] = [new EventTarget(), new AbortController(), []];
    target.addEventListener("e", (event) => seen.push(event.detail), { signal: controller.signal });
    target.addEventListener("e", () => seen.push("once"), { once: true });
    const either = AbortSignal.any([controller.signal]);
    for (const detail of [1, 2, 3]) if (target.dispatchEvent(new CustomEvent("e", { detail })) && detail === 2) controller.abort("why");
    return [seen, either.reason];
  },
  async messages() {
    const { port1, port2 } = new MessageChannel();
    port1.postMessage({ a: 1 });
    return new Promise((resolve) => (port2.onmessage = ({ data }) => resolve(data))).finally(() => port2.close());
  },
  async clone() {
    const original = { when: new Date(0), map: new Map([[1, /a/g]]), view: new Uint16Array(4).subarray(1, 3), error: new RangeError("e", { cause: 1 }) };
    original.self = original;
    const copy = structuredClone(original);
    const facts = [copy.self === copy, copy.when, String(copy.map.get(1)), copy.view.byteOffset, copy.error instanceof RangeError, copy.error.cause];
    return [facts, await thrown(() => structuredClone(() => {}))];
  },
  digests: () => Promise.all(["SHA-1", "sha-256", "SHA-384", { name: "SHA-512" }].map(async (name) => hex(await crypto.subtle.digest(name, utf8("é"))))),
  async keys() {
    const password = await crypto.subtle.importKey("raw", utf8("password"), "PBKDF2", false, ["deriveKey"]);
    const derivation = { name: "PBKDF2", hash: "SHA-256", salt: utf8("salt"), iterations: 10 };
    const results = [];
    for (const [name, length, iv] of [["AES-GCM", 256, 12], ["AES-GCM", 128, 16], ["AES-CBC", 128, 16]]) {
      const key = await crypto.subtle.deriveKey(derivation, password, { name, length }, true, ["encrypt", "decrypt"]);
      const run = (verb, data) => crypto.subtle[verb]({ name, iv: new Uint8Array(iv) }, key, data);
      const sealed = await run("encrypt", utf8("plain"));
      results.push(await crypto.subtle.exportKey("jwk", key), hex(sealed), hex(await run("decrypt", sealed)), await thrown(() => run("decrypt", new Uint8Array(32))));
    }
    return [results, await crypto.subtle.exportKey("raw", password).catch(() => "refused")];
  },
  random: () => [/^[\da-f]{8}-[\da-f]{4}-4/.test(crypto.randomUUID()), new Set(crypto.getRandomValues(new Uint32Array(8))).size],
});
