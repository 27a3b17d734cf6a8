// The functions to create, and the requests to send to each in order. A request with `answer` must get that status, body and
// headers; any other must get what it gets under Node, where the status must be `status`.

const JSON_TYPE = { "content-type": "application/json" };
const get = (path, status = 200, headers = {}) => ({ path, status, headers });
const head = (path) => ({ method: "HEAD", path, status: 200 });
const post = (path, status, body, headers = JSON_TYPE) => ({ method: "POST", path, status, body, headers });
/** The body goes in parts, with no length. */
const chunked = (request) => ({ ...request, isChunked: true });
const answers = (request, body, cookies) => ({ ...request, answer: { body: typeof body === "string" ? body : JSON.stringify(body), "set-cookie": cookies } });
const upload = (status, size) => {
  const parts = [`name="note"\r\n\r\né`, `name="file"; filename="a.txt"\r\nContent-Type: text/plain\r\n\r\n${"x".repeat(size)}end`];
  return post("/upload", status, `${parts.map((part) => `--b\r\nContent-Disposition: form-data; ${part}\r\n`).join("")}--b--\r\n`, { "content-type": "multipart/form-data; boundary=b" });
};

const NAMED = '{"name":"é"}';
const API = [get("/users/7?a=1&a=%C3%A9"), head("/users/7"), post("/echo", 201, NAMED), chunked(post("/echo", 201, NAMED)), { method: "DELETE", path: "/echo", status: 204 }, get("/stream"), get("/nowhere", 404)];
const COOKIES = get("/cookies", 200, { cookie: "c=3; d=4" });
const SITE = [...API, COOKIES, get("/throws", 403)];
const FASTIFY = [...API, COOKIES, get("/throws", 500), post("/echo", 400, "{}"), post("/echo", 415, "a", { "content-type": "a/b" }), get("/injected")];
const EXPRESS = [
  ...SITE,
  get("/log"),
  post("/echo", 400, "{"),
  post("/echo", 201, "a[b]=1&c=%C3%A9", { "content-type": "application/x-www-form-urlencoded" }),
  post("/echo", 413, JSON.stringify(["x".repeat(200_000)])),
  ...["gzip", "br", "identity"].flatMap((encoding) => ["/large", "/stream"].map((path) => get(path, 200, { "accept-encoding": encoding }))),
  get("/users/7", 304, { "if-none-match": "*" }),
  get("/moved", 301),
  { method: "OPTIONS", path: "/echo", status: 204, headers: { origin: "https://example.com", "access-control-request-method": "POST" } },
  get("/static/fox.txt"),
  head("/static/fox.txt"),
  get("/static/fox.txt", 206, { range: "bytes=4-8" }),
  upload(200, 300_000),
  chunked(upload(200, 10)),
  upload(400, 600_000),
  get("/visits"),
  { ...get("/visits"), sendsCookies: true },
];
const GRAPHQL = [
  post("/graphql", 200, JSON.stringify({ query: '{ hello(name: "é") }' })),
  post("/graphql", 400, "{"),
  get("/graphql?query={nothing}"),
  get("/graphql?query=subscription{countdown(from:2)}", 200, { accept: "text/event-stream" }),
];
const NODE_HTTP = [
  get("/seen"),
  get("/request?a=%20", 200, { "x-probe": ["1", "2"] }),
  post("/request", 200, "x".repeat(200_000)),
  chunked(post("/request", 200, NAMED)),
  { method: "DELETE", path: "/request", status: 200 },
  get("/headers", 202),
  ...["/list", "/length", "/large", "/web", "/captured"].map((path) => get(path)),
  head("/length"),
  get("/empty/204", 204),
  get("/empty/304", 304),
  post("/mirror", 200, "é".repeat(200_000)),
  chunked(post("/early", 200, NAMED)),
  get("/timeout", 503),
  get("/events"),
  get("/seen"),
  ...["/endless", "/silent"].map((path) => ({ ...get(path), leavesAfter: 200 })),
  get("/broken"),
  { ...get("/afterwards"), pausesAfter: 100 },
  get("/seen"),
];

const event = { version: "2.0", rawPath: "/a%20b", rawQueryString: "" };
const caller = { method: "POST", sourceIp: "127.0.0.1", hasId: true };
const form = (name, requests, flags = "") => ({ file: "forms.js", name, requests, flags });
/** The first request finds out what the function is, and the second is served as that. */
const wrapped = (name) => form(name, Array(2).fill(answers(post("/", 200, NAMED), "é")));

export default {
  express4: { file: "express4.cjs", requests: EXPRESS },
  express5: { file: "express5.cjs", requests: EXPRESS },
  fastify: { file: "fastify.js", requests: FASTIFY },
  koa: { file: "koa.js", requests: [...SITE, post("/users/7", 405, NAMED)] },
  nest: { file: "nest/main.ts", requests: [...API, get("/users/8", 404), get("/users/a", 400)] },
  hono: { file: "hono.js", requests: [...SITE, upload(200, 100_000)] },
  yoga: { file: "yoga.js", requests: GRAPHQL },
  react: { file: "react.tsx", requests: [get("/"), get("/stream")] },
  "serverless-http": { file: "serverless-http.cjs", requests: SITE },
  middy: { file: "middy.js", requests: [post("/", 201, NAMED), post("/", 415, "a", { "content-type": "text/plain" })] },
  "node-http": { file: "node-http.js", requests: NODE_HTTP },

  "exported-express": { file: "exported.cjs", requests: [get("/")] },
  "exported-fastify": { file: "_fastify.js", requests: API },
  "exported-koa": { file: "_koa.js", requests: API },
  "exported-yoga": { file: "_yoga.js", requests: GRAPHQL },
  "koa-callback": { file: "koa-callback.js", requests: [get("/stream"), ...API] },
  guarded: { file: "guarded.cjs", requests: [get("/")] },
  factory: { file: "factory.cjs", requests: [get("/")] },
  plugin: { file: "plugin.js", requests: [answers(get("/"), "registered")] },
  late: { file: "late.cjs", requests: [get("/")] },

  lambda: form("lambda", [
    answers(post("/a%20b?a=1&a=%C3%A9", 200, NAMED, { ...JSON_TYPE, cookie: "c=3; d=4" }), { ...event, rawQueryString: "a=1&a=%C3%A9", queryStringParameters: { a: "1,é" }, cookies: ["c=3", "d=4"], body: NAMED, isBase64Encoded: false, ...caller }),
    answers(post("/a%20b", 200, "é", { "content-type": "image/png" }), { ...event, body: "w6k=", isBase64Encoded: true, ...caller }),
    answers(get("/text"), "Hello"),
    answers(get("/object"), { status: "fine" }),
    answers(get("/binary", 201), "é", ["a=1", "b=2"]),
  ]),
  "lambda-v1": form("lambdaV1", [answers(get("/a?b=1&b=2"), { httpMethod: "GET", path: "/a", queryStringParameters: { b: "2" }, multiValueQueryStringParameters: { b: ["1", "2"] }, body: null }, ["a=1", "b=2"])], "--signature lambda-v1"),
  "lambda-v1-work": form("lambdaV1Work", [false, true].map((hasWorked) => ({ ...answers(get("/", 200, { "x-api-key": "a" }), [hasWorked, "a"]), pausesAfter: 100 })), "--signature lambda-v1"),
  "named-handler": form(undefined, Array(2).fill(answers(post("/", 202, "{"), "{"))),
  vercel: form("vercel", [
    answers(post("/?a=1&a=2", 201, NAMED, { ...JSON_TYPE, cookie: 'c=%C3%A9; d={"e":1}; f="g"; c=2; h' }), { query: { a: ["1", "2"] }, cookies: { c: "é", d: '{"e":1}', f: "g" }, body: { name: "é" } }),
    answers(chunked(post("/", 201, "text", { "content-type": "text/plain" })), { query: {}, cookies: {}, body: "text" }),
  ]),
  "exported-server": form("server", [answers(get("/a?b"), "/a?b")]),
  failing: form("failing", [{ ...get("/throws", 500), answer: {} }, answers(get("/"), "1")]),
  callable: form("callable", [answers(get("/"), "fetch")]),
  "wrapped-node": wrapped("wrappedNode"),
  "wrapped-fission": wrapped("wrappedFission"),
  "wrapped-lambda-handler": wrapped("wrappedLambdaHandler"),
  "wrapped-fission-handler": wrapped("wrappedFissionHandler"),
  "wrapped-reader": form("wrappedReader", Array(2).fill(answers(chunked(post("/", 200, NAMED, { "content-type": "a/b" })), NAMED))),
  "wrapped-prober": wrapped("wrappedProber"),
  "both-statuses": form("bothStatusesHandler", [answers(get("/"), { kind: "object" })]),
  shadowed: wrapped("shadowed"),
  injected: wrapped("injectedHandler"),
  subclassed: form("subclassed", [{ ...get("/"), answer: { body: "é", "content-length": "2" } }]),
  fission: form("fission", [answers(get("/"), "undefined")]),
  worker: form("worker", [answers({ path: "/", leavesAfter: 200 }, ""), answers(get("/seen"), [1, false])]),
};
