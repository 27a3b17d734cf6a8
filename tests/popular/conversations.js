// The requests that are sent to each case that is a server. Any other case gets one GET.

import { io } from "socket.io-client";

const HEADERS = /^(?:access-control-.*|cache-control|content-(?:encoding|range|type)|etag|set-cookie|vary|x-seen)$/;

async function send(url, options) {
  const response = await fetch(url, { ...options, signal: AbortSignal.timeout(60_000) });
  const body = await response.text();
  if (response.status >= 500) throw new Error(`${response.status} ${body}`);
  return { status: response.status, headers: [...response.headers].filter(([name]) => HEADERS.test(name)), body };
}

const post = (body, type = "application/json") => ({ method: "POST", headers: { "content-type": type }, body });

const inTurn = (...requests) => async (base) => {
  const answers = [];
  for (const [path, options] of requests) answers.push(await send(base + path, options));
  return answers;
};

async function returningCookies(base) {
  const first = await send(`${base}/`);
  const cookie = first.headers.filter(([name]) => name === "set-cookie").map(([, value]) => value.split(";")[0]).join("; ");
  return [first, await send(`${base}/`, { headers: { cookie } })];
}

/** The pause lets the client begin to poll, or upgrade, as it does in any lasting connection. */
async function shoutTwice(base) {
  const { origin, pathname } = new URL(`${base}/socket.io`);
  const socket = io(origin, { path: pathname, reconnection: false, forceNew: true, ackTimeout: 5000 });
  try {
    const first = await socket.emitWithAck("shout", "é");
    await new Promise((resolve) => setTimeout(resolve, 500));
    return [first, await socket.emitWithAck("shout", "again")];
  } finally {
    socket.disconnect();
  }
}

export const callOnce = async (base) => (await send(`${base}/`)).body;

export const conversations = {
  "body-parser": inTurn(["/", post('{"a":"é"}')], ["/", post("a[b]=%C3%A9", "application/x-www-form-urlencoded")], ["/", post("{")], ["/", post(JSON.stringify(["a".repeat(200)]))]),
  compression: inTurn(...["gzip", "br", "identity"].map((encoding) => ["/", { headers: { "accept-encoding": encoding } }])),
  connect: inTurn(["/users/1?a=b"], ["/missing"]),
  "cookie-parser": returningCookies,
  "cookie-session": returningCookies,
  cors: inTurn(["/", { headers: { origin: "https://example.com" } }], ["/", { headers: { origin: "https://example.org" } }], ["/", { method: "OPTIONS", headers: { origin: "https://example.com", "access-control-request-method": "PUT" } }]),
  express: inTurn(["/?name=%C3%A9"], ["/users/7", post('{"a":1}')], ["/missing"]),
  "express-session": returningCookies,
  "express-validator": inTurn(["/", post('{"email":" a@example.com ","age":"20"}')], ["/", post('{"email":"a","age":3}')]),
  "http-proxy-middleware": inTurn(["/api/echo?a=1", post('{"a":"é"}')], ["/api/gzip"], ["/api/missing"]),
  koa: inTurn(["/?a=1&a=2"], ["/private"]),
  morgan: inTurn(["/?a=1"], ["/missing"], ["/"]),
  "serve-static": inTurn(["/"], ["/index.html", { headers: { range: "bytes=1-5" } }], ["/missing"]),
  "socket-io": shoutTwice,
};
