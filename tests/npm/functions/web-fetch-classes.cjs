const { all, probes } = require("./_cases.cjs");

const HERE = "http://a.example/";
const post = (body, init) => new Request(HERE, { method: "POST", body, duplex: "half", ...init });
const formOf = (...pairs) => pairs.reduce((form, pair) => (form.append(...pair), form), new FormData());
const COLLECTIONS = [() => new Headers({ a: 1, b: 2, c: 3 }), () => new URLSearchParams("a=1&b=2&c=3"), () => formOf(["a", 1], ["b", 2], ["c", 3])];

module.exports = probes([
  () => all(COLLECTIONS, (make) => all(["append", "delete", "get", "has", "set", "forEach"], (method) => make()[method]()).then((errors) => errors.map(([name]) => name))),
  () => all(COLLECTIONS, (make) => ((pairs) => Array.from(pairs.keys(), (name) => (name === "a" && (pairs.delete("b"), pairs.append("d", 4)), name)))(make())),
  () => all(COLLECTIONS, (make) => [String(make().values()), Object.keys(Object.getPrototypeOf(make().keys())), make()[Symbol.iterator] === make().entries, make()]),
  () => all([null, 1, "ab", [["a"]], ["ab"], { [Symbol("a")]: 1 }, { a: Symbol("b") }, { "a b": 1 }, new Map([["A", " 1 "]])], (init) => [...new Headers(init)]),
  () => ((headers) => [[...headers], headers.get("set-cookie"), headers.get("cookie"), [...new Headers(headers)]])(new Headers([["set-cookie", "a"], ["cookie", "c"], ["Set-Cookie", "b"], ["cookie", "d"]])),
  () => [...new Headers(new (class extends Headers { *[Symbol.iterator]() { yield ["kept", "elsewhere"]; } })())],
  () => all([Response.error(), Response.error().clone(), new Response()], (response) => response.headers.set("a", "b")),
  () => all([{ mode: "navigate" }, { mode: "no-cors", method: "PUT" }, { cache: "only-if-cached" }, { credentials: "x" }, { referrerPolicy: "x" }, { referrer: "x" }, { duplex: "full" }, { window: 1 }, { signal: {} }, { method: "a b" }, { method: "trace" }, { body: "" }], (init) => new Request(HERE, init).url),
  () => all([{}, { method: "patch" }, { keepalive: 1, integrity: 2 }], (init) => new Request(new Request(HERE, { referrer: `${HERE}r`, cache: "reload" }), init)),
  () => all([{ status: 199 }, { status: "201" }, { status: 65736 }, { statusText: 1 }], (init) => [new Response(null, init).status, Response.json(1, init).statusText]),
  () => all([["x"], [HERE, 200], [HERE, "307"]], (values) => Response.redirect(...values).status),
  () => [Request, Response, Headers, FormData, Blob, File, URL].map((Class) => [Object.keys(Class.prototype).filter((name) => name !== "attribute").sort(), Object.getOwnPropertyDescriptor(Class.prototype, Symbol.toStringTag)]),
  () => all([Request, Response, Headers, FormData, Blob], (Class) => Class.prototype[Object.keys(Class.prototype).find((name) => /^(?:clone|keys|slice)$/.test(name))].call({})).then((errors) => errors.map(([name]) => name)),
  () => all([new Proxy(post("a"), {}), Object.create(post("b")), new (class extends Request { url = "own"; })(post("c"))], async (request) => [request.url, await request.clone().text(), await new Request(request).text(), request.bodyUsed]),
  () => ((Own) => all([new Own("a", { status: 201 }), new Proxy(new Own("b"), {})], async (response) => [response.status, response.clone().constructor.name, await response.text()]))(class extends Response {}),
  () => {
    const controller = new AbortController();
    const request = new Request(HERE, { signal: controller.signal });
    const signals = [request, request.clone(), new Request(request), new Request(request, { signal: null })].map(({ signal }) => signal);
    controller.abort("why");
    return [signals[0] === controller.signal, signals.map(({ reason }) => reason)];
  },
  () => all([null, 1, new Uint8Array([65])], (chunk) => new Response(ReadableStream.from([chunk])).text().catch(({ name }) => name)),
  () => all(["TEXT/html; A=\"b\"; a=c", "nonsense", "a/b;charset=x, a/b"], async (type) => (await new Response("", { headers: { "content-type": type } }).blob()).type),
  () => all(["", "--x--", "--x\r\nbroken"], async (body) => [...(await new Response(body, { headers: { "content-type": "multipart/form-data; boundary=x" } }).formData())]),
  async () => {
    const foreign = { name: "f.txt", type: "a/b", size: 1, stream: () => new Blob(["z"]).stream(), [Symbol.toStringTag]: "File" };
    const file = (await post(formOf(["f", foreign])).formData()).get("f");
    return [file.name, file.type, await file.text()];
  },
  () => all(["data:,a%20b#c", "data:;charset=x;BASE64,YQ", "data:a/b;base64,!", "data:nothing"], (url) => fetch(url).then(async (response) => [response.headers.get("content-type"), await response.text()])),
  async () => {
    const url = URL.createObjectURL(new Blob(["abc"], { type: "a/b" }));
    const read = () => fetch(url).then(async (response) => [[...response.headers], await response.text()]);
    return [await all([0], read), URL.revokeObjectURL(url), await all([0], read)];
  },
  () => all([["a"], [null], [[1, new Uint16Array([65])], { type: "A/é" }], [["a\r\n"], { endings: "native" }], [[], 1]], async (values) => [new Blob(...values), await new Blob(...values).text()]),
  () => all([["1"], [-2], [0, 2, "A/B"]], async (range) => await new Blob(["abcd"]).slice(...range).text()),
  () => all([[[]], [["a"], 1, { lastModified: "2" }]], (values) => new File(...values)),
]);
