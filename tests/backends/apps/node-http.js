// What node:http's server does by itself. `/seen` gives what the earlier requests noted.
import { once } from "node:events";
import http from "node:http";
import { PassThrough, Readable, Writable, finished } from "node:stream";
import { buffer, text } from "node:stream/consumers";
import { pipeline } from "node:stream/promises";
import { setTimeout as sleep } from "node:timers/promises";

const seen = [];
const codeOf = (work) => {
  try {
    return void work();
  } catch (error) {
    return error.code;
  }
};
const stateOf = (res) => ["headersSent", "writableEnded", "writableFinished", "destroyed", "statusMessage"].map((name) => res[name]);

/** Returns what a response writes to a socket that a package gives it. */
async function captured(method, write) {
  const [res, socket] = [new http.ServerResponse({ method, httpVersionMajor: 1, httpVersionMinor: 1 }), new PassThrough()];
  res.sendDate = false;
  res.assignSocket(socket);
  write(res);
  await once(res, "finish");
  return text(socket.end());
}

const routes = {
  async request(req, res) {
    const { method, url, httpVersion, headers, headersDistinct, socket } = req;
    const [size, kinds] = [(await buffer(req)).length, [req instanceof http.IncomingMessage, req instanceof Readable, res instanceof http.OutgoingMessage, res.req === req]];
    const framing = [headers["content-length"], headers["transfer-encoding"]];
    res.end(JSON.stringify([method, url, httpVersion, headers["x-probe"], headersDistinct["x-probe"], framing, size, req.complete, kinds, socket.remoteAddress, socket === res.socket]));
  },
  headers(req, res) {
    res.setHeader("X-Number", 1).setHeader("Set-Cookie", ["a=1", "b=2"]).appendHeader("set-cookie", "c=3").setHeader("X-Gone", "").removeHeader("x-gone");
    res.setHeaders(new Map([["X-Latin", "é"]]));
    const before = [res.getHeaders(), res.getRawHeaderNames(), stateOf(res)];
    const refused = [() => res.setHeader("a b", ""), () => res.setHeader("a", "\n"), () => res.setHeader("a"), () => res.getHeader(1), () => res.writeHead(42), () => res.write(1)].map(codeOf);
    res.writeHead(202, { "X-Number": 2 });
    const late = [() => res.setHeader("a", ""), () => res.removeHeader("a"), () => res.writeHead(200)].map(codeOf);
    res.end(JSON.stringify([before, refused, late, stateOf(res)]));
  },
  list: (req, res) => res.writeHead(200, "Fine", ["Set-Cookie", "a=1", "Set-Cookie", "b=2"]).end("c3a9", "hex"),
  length: (req, res) => (res.writeHead(200, { "Content-Length": 6 }).write("one"), res.end("two")),
  empty: (req, res) => res.writeHead(Number(req.url.slice(-3)), { ETag: '"a"' }).end("ignored"),
  mirror: (req, res) => req.pipe(res),
  async large(req, res) {
    let pauses = 0;
    for (let count = 0; count < 20; count++) if (!res.write(Buffer.alloc(100_000, count))) await once(res, "drain").then(() => pauses++);
    res.end(`paused: ${pauses > 0}`);
  },
  events(req, res) {
    for (const event of ["finish", "close"]) res.on(event, () => seen.push([event, stateOf(res)]));
    req.on("close", () => seen.push("request closed"));
    res.on("error", (error) => seen.push(error.code));
    finished(res, (error) => seen.push(["finished", error]));
    res.write("one", () => seen.push("written"));
    res.end("two", () => seen.push("ended"));
  },
  async early(req, res) {
    for await (const _ of req) break;
    res.end("stopped reading");
  },
  timeout: (req, res) => res.setTimeout(20, () => res.writeHead(503).end("timed out")),
  async afterwards(req, res) {
    res.end("accepted");
    await sleep(20);
    seen.push("worked on");
  },
  endless(req, res) {
    const timer = setInterval(() => res.write("data: tick\n\n"), 10);
    res.on("close", () => (clearInterval(timer), seen.push(["left", res.writableEnded])));
  },
  silent(req, res) {
    const timer = setTimeout(() => res.end(), 10_000);
    res.on("close", () => (clearTimeout(timer), seen.push(["left silently", req.aborted, req.socket.destroyed])));
    res.flushHeaders();
  },
  broken: (req, res) => pipeline(async function* () { yield "part"; await sleep(20); throw new Error("Broken"); }, res).catch((error) => seen.push(error.message)),
  web: (req, res) => new Blob(["through a web stream"]).stream().pipeTo(Writable.toWeb(res)),
  async captured(req, res) {
    const ways = [(other) => other.end("é"), (other) => (other.write("é"), other.end("b")), (other) => other.writeHead(204).end()];
    const texts = await Promise.all([...ways.map((way) => captured("GET", way)), captured("HEAD", ways[0])]);
    res.end(JSON.stringify(texts));
  },
  seen: (req, res) => res.end(JSON.stringify(seen.splice(0).map((item) => JSON.stringify(item)).sort())),
};

// Only the server on PORT gets the requests, and one that has closed does not count.
const trial = http.createServer().listen(process.env.PORT);
await once(trial, "listening");
const [taken] = await once(http.createServer().listen(process.env.PORT), "error");
seen.push(taken.code, codeOf(() => trial.listen(0)), codeOf(() => http.createServer().listen(-1)));
await new Promise((resolve) => trial.close(resolve));
http.createServer((req, res) => res.end("metrics")).listen(0);
const server = new http.Server((req, res) => routes[req.url.split(/[/?]/)[1]](req, res)).listen(process.env.PORT, "127.0.0.1", () => {
  seen.push(server.listening, server.address().port === Number(process.env.PORT), server.address().family);
});
