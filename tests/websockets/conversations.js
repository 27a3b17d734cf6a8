// What a client says to each app. Each conversation returns what it heard, which must be the same as under Node.

import { createHash } from "node:crypto";
import { on, once } from "node:events";
import { text } from "node:stream/consumers";

import { io } from "socket.io-client";
import WebSocket from "ws";

const digest = (bytes) => createHash("sha1").update(bytes).digest("hex");
const pattern = (length) => Buffer.alloc(length, "é0123456789abcdefg");

/** `next` gives the messages in order, and then how the connection closed. */
async function connect(url, protocols = [], options = {}) {
  const ws = new WebSocket(url, protocols, { perMessageDeflate: false, ...options });
  const closed = new Promise((resolve) => ws.on("close", (code, reason) => resolve(`closed ${code} ${reason}`)));
  const messages = on(ws, "message", { close: ["close"] });
  const [[{ headers }]] = await Promise.all([once(ws, "upgrade"), once(ws, "open")]);
  async function next() {
    const { value: [data, isBinary] = [] } = await messages.next();
    return !data ? closed : isBinary ? `binary ${digest(data)}` : data.length > 200 ? digest(data) : String(data);
  }
  return Object.assign(ws, { headers, next, ask: (...values) => (ws.send(...values), next()) });
}

async function refusal(url, finishRequest) {
  const [, response] = await once(new WebSocket(url, { finishRequest }), "unexpected-response");
  return [response.statusCode, response.headers["content-type"], response.headers["x-reason"], await text(response)];
}

async function get(url) {
  const response = await fetch(url);
  return [response.status, await response.text()];
}

/** Closes a connection, and waits until the server has told `witness`. */
function leave(ws, witness, ...values) {
  ws.close(...values);
  return Promise.all([ws.next(), witness.next()]);
}

async function ws(base) {
  const witness = await connect(`${base}/?a=1`, ["a", "b"]);
  const heard = [witness.protocol, witness.headers["set-cookie"], await witness.ask("describe"), await witness.ask("")];
  for (const command of ["ping", "timeout"]) heard.push(await witness.ask(command));
  heard.push(await witness.ask("pause"), await witness.ask("while paused"), await witness.next());
  witness.ping("theirs");
  heard.push(String((await once(witness, "pong"))[0]));

  for (const perMessageDeflate of [false, { threshold: 0 }]) {
    const other = await connect(base, [], { perMessageDeflate });
    heard.push(other.extensions, await other.ask("broadcast"), await witness.next());
    for (const length of [1, 31, 126, 65_537, (2 << 20) + 3]) heard.push(await other.ask(pattern(length)), await other.ask(pattern(length * 19).subarray(0, Math.ceil(length / 19) * 19).toString()));
    other.send("in two ", { fin: false });
    heard.push(await other.ask("frames"), await get(base), await leave(other, witness, 4000, "done"), await get(base));
  }
  for (const message of [["close"], ["terminate"], [Buffer.alloc(40, 0xff), { binary: false }]]) heard.push(await (await connect(base)).ask(...message), await witness.next());
  (await connect(base)).terminate();
  heard.push(await witness.next());

  const slow = await connect(base);
  slow.pause();
  slow.send("flood");
  heard.push(await witness.next(), await witness.ask("still served"));
  slow.resume();
  let last;
  do last = await slow.next();
  while (last.startsWith("binary"));
  heard.push(last, await leave(slow, witness), await (await connect(`${base}/stream`)).ask("piped"));

  for (const path of ["/unauthorized", "/in-pieces", "/guarded"]) heard.push(await refusal(base + path));
  return [...heard, await refusal(base, (request) => request.setHeader("sec-websocket-protocol", "a,a").end())];
}

async function socketIo(base) {
  const { origin, pathname } = new URL(`${base}/socket.io/`);
  const open = (name, options) => io(origin, { path: pathname, auth: { name }, forceNew: true, reconnection: false, ...options });
  const event = (emitter, name) => new Promise((resolve) => emitter.once(name, resolve));
  const echo = (socket) => new Promise((resolve) => socket.emit("echo", { bytes: Buffer.from("abc") }, (...values) => resolve(values)));
  const direct = open("direct", { transports: ["websocket"] });
  await event(direct, "connect");
  const [upgrading, polling] = [open("upgrading"), open("polling", { upgrade: false })];
  await Promise.all([event(upgrading.io.engine, "upgrade"), event(upgrading, "connect"), event(polling, "connect")]);
  const heard = await Promise.all([direct, upgrading, polling].map(echo));
  upgrading.emit("say", "hello");
  heard.push(await Promise.all([event(direct, "news"), event(polling, "news")]));
  upgrading.disconnect();
  return [...heard, await event(direct, "news"), (await event(open(""), "connect_error")).message];
}

const echo = async (base) => (await connect(`${base}/echo?name=ada`)).ask("hello");

export default {
  "ws.js": ws,
  "port.cjs": async (base) => [await echo(base), await refusal(`${base}/other`), await get(base)],
  "plain.js": (base) => refusal(`${base}/a`),
  "socket-io.js": socketIo,
  "express.cjs": async (base) => [await echo(base), await (await connect(`${base}/other`)).next()],
  "fastify.js": async (base) => [await echo(base), await refusal(`${base}/echo`)],
  "hono.js": async (base) => [await echo(base), await refusal(`${base}/other`)],
};
