// Usage: node client.mjs SCENARIO URL [ARGUMENT], where the functions are below URL. It fails if the scenario does.
// Node's client is nghttp2, which refuses any response that is not valid HTTP/2.

import assert from "node:assert/strict";
import { once } from "node:events";
import http from "node:http";
import http2 from "node:http2";
import { json } from "node:stream/consumers";
import { setTimeout as pause } from "node:timers/promises";

const [scenario, base, argument] = process.argv.slice(2);
const { origin, pathname } = new URL(base);
const POST = { ":method": "POST" };
const times = (count, make) => Array.from({ length: count }, make);
const next = (emitter, event) => new Promise((resolve) => emitter.once(event, resolve));

async function connect(settings = {}) {
  const session = http2.connect(origin, { settings });
  await once(session, "remoteSettings");
  return session.on("error", () => {});
}

const open = (session, path, headers = {}) => session.request({ ":path": pathname + path, ...headers }).on("error", () => {});

/** Waits until the stream has closed. `reset` is 0 unless the stream was reset with an error. */
async function outcome(stream) {
  const chunks = [];
  let headers = {};
  stream.on("response", (received) => (headers = received)).on("data", (chunk) => chunks.push(chunk));
  await next(stream, "close");
  return { status: headers[":status"], headers, text: Buffer.concat(chunks).toString(), reset: stream.rstCode };
}

function ask(session, path, headers, body) {
  const stream = open(session, path, headers);
  return outcome(body === undefined ? stream : stream.end(body));
}

async function assertAnswer(answering, status, text) {
  const answer = await answering;
  assert.deepEqual([answer.status, answer.reset, text === undefined ? text : answer.text], [status, 0, text]);
  return answer;
}

/** Begins a request that stays in flight until the function that this returns is called. */
async function hold(session) {
  const stream = open(session, "/f/count", { ...POST, expect: "100-continue" });
  const answering = outcome(stream);
  await once(stream, "continue");
  return () => {
    stream.end("abc");
    return assertAnswer(answering, 200, "3");
  };
}

const scenarios = {
  async sameRequest() {
    const session = await connect();
    const [path, host] = [`/${argument}/describe?a=%20b`, "example.test:81"];
    const shared = { te: "trailers", "x-fission-request-id": "same", "x-twice": ["a", "b"] };
    for (const [method, body, length] of [["GET"], ["POST", "sized", { "content-length": 5 }], ["POST", "unsized"]]) {
      const old = http.request(base + path, { method, headers: { ...shared, ...length, host, cookie: "a=1; b=2" } });
      if (body) old.write(body);
      const expected = await json((await once(old.end(), "response"))[0]);
      const headers = { ":method": method, ":authority": host, ...shared, ...length, cookie: ["a=1", "b=2"] };
      const seen = JSON.parse((await assertAnswer(ask(session, path, headers, body), 200)).text);
      assert.deepEqual(seen, expected);
      assert.deepEqual([seen.headers.cookie, seen.headers["x-forwarded-host"], seen.body], ["a=1; b=2", host, body ?? ""]);
    }
  },

  async responses() {
    const session = await connect();
    assert.deepEqual([session.remoteSettings.maxConcurrentStreams, session.remoteSettings.enableConnectProtocol], [100, false]);
    const { headers } = await assertAnswer(ask(session, "/f/hop"), 200, "hello");
    assert.ok(Date.parse(headers.date) > 0);
    await assertAnswer(ask(session, "/f/hello", { ":method": "HEAD" }), 200, "");
    await assertAnswer(ask(session, "/nothing", { ":method": "HEAD" }), 404, "");
    for (const status of [204, 304]) await assertAnswer(ask(session, "/f/status", { "x-status": status }), status, "");
    assert.equal((await ask(session, "/f/large")).text.length, 1e7);
    const failed = await ask(session, "/f/failing");
    assert.equal(failed.reset, http2.constants.NGHTTP2_INTERNAL_ERROR);

    // The whole upload is taken, although the answer does not wait for it.
    const upload = open(session, "/f/hello", POST);
    const answering = outcome(upload);
    await once(upload, "response");
    await new Promise((resolve) => upload.write(Buffer.alloc(3e6), resolve));
    assert.ok(!upload.closed && !upload.aborted);
    upload.end();
    assert.equal((await assertAnswer(answering, 200, "hello")).headers["content-length"], undefined);

    const many = Object.fromEntries(times(101, (_, index) => [`x-${index}`, "1"]));
    await assertAnswer(ask(session, "/f/hello", many), 431);
    await assertAnswer(ask(session, "/f/hello", { cookie: times(200, (_, index) => `c${index}=1`) }), 200, "hello");
  },

  /** The function takes one request at a time, so the other uploads have to wait without blocking that one. */
  async queuedUploads() {
    const session = await connect();
    await Promise.all(times(20, () => assertAnswer(ask(session, "/f/count", POST, Buffer.alloc(300_000)), 200, "300000")));
  },

  /** Each byte of one upload arrives among 16 KiB of another, which is discarded. */
  async interleavedUploads() {
    const [session, count, filler] = [await connect(), 10_000, Buffer.alloc(16 * 1024)];
    const [sparse, bulky] = [open(session, "/f/count", { ...POST, "content-length": count }), open(session, "/nothing", POST)];
    const answering = outcome(sparse);
    for (let sent = 0; sent < count; sent++) {
      sparse.write("x");
      await new Promise((resolve) => bulky.write(filler, resolve));
    }
    sparse.end();
    await assertAnswer(answering, 200, `${count}`);
  },

  /** The server's --client-timeout is 2 s, and `single` takes one request at a time. */
  async paces() {
    const session = await connect();
    const withholdingWindow = async () => {
      const stingy = await connect({ initialWindowSize: 0 });
      // All of a short response is queued at once, so it is limited separately.
      for (const { reset } of await Promise.all([ask(stingy, "/single/large"), ask(stingy, "/f/hello")])) assert.notEqual(reset, 0);
      await assertAnswer(ask(session, "/single/hello"), 200, "hello");
    };
    const trickling = async () => {
      const stream = open(session, "/f/count", { ...POST, "content-length": 60_000 });
      const timer = setInterval(() => stream.writable && stream.write("x"), 100);
      assert.notEqual((await outcome(stream)).status, 200);
      clearInterval(timer);
    };
    const uploadingSlowly = async () => {
      const stream = open(session, "/f/count", POST);
      const answering = outcome(stream);
      for (let count = 0; count < 30; count++) await pause(100, stream.write(Buffer.alloc(1000)));
      stream.end();
      await assertAnswer(answering, 200, "30000");
    };
    const readingSlowly = async () => {
      let [bytes, pauses] = [0, 30];
      for await (const chunk of open(await connect(), "/f/large")) {
        bytes += chunk.length;
        if (pauses-- > 0) await pause(100);
      }
      assert.equal(bytes, 1e7);
    };
    const onlyPinging = async () => {
      const idle = await connect();
      const timer = setInterval(() => idle.closed || idle.destroyed || idle.ping(() => {}), 100);
      assert.equal(await next(idle, "goaway"), 0);
      clearInterval(timer);
    };
    const listeningToAQuietStream = async () => assertAnswer(ask(await connect(), "/f/quiet"), 200, "firstlast");
    const clients = [withholdingWindow, trickling, uploadingSlowly, readingSlowly, onlyPinging, listeningToAQuietStream];
    await Promise.all(clients.map((client) => client()));
  },

  /** The server's --max-connections is 2. */
  async fullPort() {
    const [busy, idle] = [await connect(), await connect()];
    // A connection has 8 streams of its own, and the port has 2 to spare.
    const held = await Promise.all(times(10, () => hold(busy)));
    assert.equal((await ask(busy, "/f/hello")).reset, http2.constants.NGHTTP2_REFUSED_STREAM);
    const dismissed = [next(busy, "goaway"), next(idle, "close")];
    await assertAnswer(ask(await connect(), "/f/hello"), 200, "hello");
    await Promise.all(dismissed);
    await Promise.all(held.map((finish) => finish()));
  },

  async resets() {
    const session = await connect();
    const finish = await hold(session);
    const dismissed = next(session, "goaway");
    for (let round = 0; round < 20 && !session.closed; round++) {
      const streams = times(50, () => open(session, "/f/count", { ...POST, expect: "100-continue" }));
      await Promise.all(streams.map((stream) => Promise.race([next(stream, "continue"), next(stream, "close")])));
      for (const stream of streams) stream.destroy(new Error("cancelled"));
    }
    assert.ok(session.closed, "the server has not asked the client to leave");
    assert.equal(await dismissed, 0);
    await finish();
  },

  /** The argument is the id of the test's server. This stays connected until that has closed every connection. */
  async shutdown() {
    const sessions = [await connect(), await connect(), await connect({ initialWindowSize: 0 })];
    const [busy, , stingy] = sessions;
    const finish = await hold(busy);
    await once(open(stingy, "/f/large").resume(), "response");
    const [dismissed, closed] = ["goaway", "close"].map((event) => Promise.all(sessions.map((session) => next(session, event))));
    process.kill(Number(argument), "SIGTERM");
    assert.deepEqual(await dismissed, [0, 0, 0]);
    await finish();
    await closed;
  },
};

setTimeout(() => assert.fail("the scenario did not end"), 100_000);
await scenarios[scenario]();
process.exit(0);
