// The options of agents and requests. `peer` is native.js.

import { AsyncLocalStorage } from "node:async_hooks";
import { X509Certificate, createPrivateKey } from "node:crypto";
import { once } from "node:events";
import http from "node:http";
import https from "node:https";
import net from "node:net";
import tls from "node:tls";
import { text } from "node:stream/consumers";

import axios from "axios";
import { HttpProxyAgent } from "http-proxy-agent";
import { HttpsProxyAgent } from "https-proxy-agent";

import { cases, codeOf, echoed, secureUrl, send, sendForJson } from "./_shared.js";

/** An agent with its own way to connect always gets sockets. */
class OwnAgent extends http.Agent {
  createConnection(options) {
    return net.connect(options);
  }
}

const OK = "HTTP/1.1 200 OK\r\n";
const CHUNKED = `${OK}Transfer-Encoding: chunked\r\n\r\n`;
const RESPONSES = [
  "HTTP/1.0 299 Odd reason\r\nX-Case: é \r\nx-case: b\r\n\r\nuntil the end",
  `HTTP/1.1 103 Early Hints\r\nLink: a\r\n\r\n${CHUNKED}2;x=y\r\nab\r\n00A\r\n0123456789\r\n0\r\nX-Sum: 1\r\n\r\n`,
  "HTTP/1.1 304 Not Modified\r\nContent-Length: 5\r\n\r\n",
  `${OK}Content-Length: 5\r\n\r\ncut`,
  `${CHUNKED}3\r\ncut\r\n`,
  `${CHUNKED}zz\r\n\r\n`,
  `${OK}Content-Length: 1\r\nContent-Length: 2\r\n\r\nab`,
  `${OK}Content-Length: -1\r\n\r\n`,
  `${OK}Bad name: 1\r\n\r\n`,
  `${OK}X-Long: ${"a".repeat(2000)}\r\n\r\n`,
  "SSH-2.0-server",
  "",
];

const rawUrl = (peer, response) => `http://${peer}/raw?bytes=${Buffer.from(response, "latin1").toString("hex")}`;
const connectionCount = (answers) => new Set(answers.map(({ connection }) => connection)).size;

async function withVariable(name, value, work) {
  process.env[name] = value;
  return work().finally(() => delete process.env[name]);
}

export default cases({
  async codes(settings) {
    const [url, { ca }] = [secureUrl(settings), settings];
    const failures = [() => send(url), () => fetch(url), () => send(url.replace("localhost", "127.0.0.1"), { ca }), () => send(url, { ca, servername: "other.test" })];
    // One at a time, since requests to one host that fail together may be given each other's reasons.
    return Array.fromAsync([...failures, () => send(url, { ca, headers: { host: "other.test" } })], codeOf);
  },
  noClientCertificate: async (settings) => (await codeOf(() => send(secureUrl(settings, "mutual"), { ca: settings.ca }))) !== "no error",
  servername: (settings) => sendForJson(secureUrl({ ...settings, host: "127.0.0.1" }), { ca: settings.ca, servername: "localhost" }).then(echoed),
  passphrase(settings) {
    const key = createPrivateKey(settings.key).export({ type: "pkcs8", format: "pem", cipher: "aes-256-cbc", passphrase: "secret" });
    return sendForJson(secureUrl(settings, "mutual"), { ca: [Buffer.from(settings.ca)], cert: settings.cert, key, passphrase: "secret" }).then(echoed);
  },
  async unverified(settings) {
    const url = secureUrl(settings);
    const { statusCode } = await send(url, { agent: new https.Agent({ rejectUnauthorized: false }) });
    const status = await withVariable("NODE_TLS_REJECT_UNAUTHORIZED", "0", async () => (await send(url, { agent: false })).statusCode);
    return [statusCode, status, await codeOf(() => send(url))];
  },
  async pins(settings) {
    const pinned = (fingerprint) => (_, certificate) => (certificate.fingerprint256 === fingerprint ? undefined : Object.assign(new Error("not pinned"), { code: "PIN" }));
    const request = (pem) => send(secureUrl(settings), { ca: settings.ca, agent: false, checkServerIdentity: pinned(new X509Certificate(pem).fingerprint256) });
    return [await codeOf(() => request(settings.serverCert)), await codeOf(() => request(settings.cert))];
  },
  async replacedCheck(settings) {
    const usual = tls.checkServerIdentity;
    tls.checkServerIdentity = () => Object.assign(new Error("not pinned"), { code: "PIN" });
    return codeOf(() => send(secureUrl(settings), { ca: settings.ca, agent: false })).finally(() => (tls.checkServerIdentity = usual));
  },
  undefinedStillVerifies: (settings) => withVariable("NODE_TLS_REJECT_UNAUTHORIZED", "0", () => codeOf(() => send(secureUrl(settings), { agent: false, rejectUnauthorized: undefined }))),
  async pinOnSecureConnect(settings) {
    const check = (request) => request.on("socket", (socket) => socket.on("secureConnect", () => request.destroy(new Error(`saw ${socket.getPeerCertificate().subject.CN}`))));
    return codeOf(() => send(secureUrl(settings), { ca: settings.ca, agent: false }, undefined, check));
  },
  async versions(settings) {
    const options = { ca: settings.ca, agent: false, maxVersion: "TLSv1.2" };
    let protocol;
    await send(secureUrl(settings), options, undefined, (request) => request.on("socket", (socket) => socket.on("secureConnect", () => (protocol = socket.getProtocol()))));
    return [protocol, (await send(secureUrl(settings), options)).statusCode];
  },
  async lookup({ peer }) {
    const refuse = (name, _, done) => done(Object.assign(new Error(name), { code: "FILTERED" }));
    return codeOf(() => send(`http://${peer.replace("127.0.0.1", "localhost")}/echo`, { agent: false, lookup: refuse }));
  },
  async proxies(settings) {
    const { peer, ca } = settings;
    const tunnelled = await sendForJson(secureUrl(settings), { ca, agent: new HttpsProxyAgent(`http://u:p@${peer}`) });
    const refused = await send(secureUrl(settings), { ca, agent: new HttpsProxyAgent(`http://${peer}`) });
    const forwarded = await sendForJson("http://far.test/echo", { method: "PUT", agent: new HttpProxyAgent(`http://u:p@${peer}`) }, "body");
    const { data } = await axios("http://far.test/echo", { proxy: { protocol: "http", host: "127.0.0.1", port: peer.split(":")[1] } });
    return [echoed(tunnelled), refused.statusCode, refused.text, echoed(forwarded), forwarded.headers["proxy-authorization"], data.url];
  },
  async connect({ peer }) {
    const [response, socket] = await once(http.request(`http://${peer}`, { method: "CONNECT", path: peer, headers: { "proxy-authorization": "a" } }).end(), "connect");
    const { url, headers } = await sendForJson("http://inner.test/echo", { defaultPort: 80, createConnection: () => socket });
    return [response.statusCode, url, headers];
  },
  async keepAlive({ peer }) {
    const inTurn = async (agent) => [await sendForJson(`http://${peer}/echo`, { agent }), await sendForJson(`http://${peer}/echo`, { agent })];
    const [kept, limited] = [new OwnAgent({ keepAlive: true }), new OwnAgent({ maxSockets: 2 })];
    const together = await Promise.all([1, 2, 3, 4, 5].map(() => sendForJson(`http://${peer}/echo`, { agent: limited })));
    const counts = [await inTurn(kept), await inTurn(new OwnAgent()), together].map(connectionCount);
    const storage = new AsyncLocalStorage();
    const store = await storage.run("own", () => new Promise((done) => http.get(`http://${peer}/echo`, { agent: kept }, (response) => response.resume() && done(storage.getStore()))));
    kept.destroy();
    return [counts, store];
  },
  async maxSockets({ peer }) {
    const [agent, order] = [new http.Agent({ maxSockets: 1 }), []];
    const first = http.get(`http://${peer}/never`, { agent, timeout: 50 }).on("error", () => {});
    first.on("timeout", () => order.push("first") && first.destroy());
    order.push((await send(`http://${peer}/echo`, { agent })).statusCode);
    return order;
  },
  async bodies({ peer }) {
    const request = http.request(`http://${peer}/echo`, { method: "POST", agent: new OwnAgent(), headers: { expect: "100-continue", cookie: ["a=1", "b=2"] } });
    await once(request, "continue");
    request.write("a".repeat(200_000));
    const [response] = await once(request.end("é"), "response");
    const [streamed, empty] = [JSON.parse(await text(response)), await sendForJson(`http://${peer}/echo`, { method: "POST", agent: new OwnAgent() })];
    const head = await send(`http://${peer}/echo`, { method: "HEAD", agent: new OwnAgent() });
    return [streamed.headers, streamed.body.length, empty.headers, head.text];
  },
  async responses({ peer }) {
    const outcomes = [];
    for (const raw of RESPONSES) {
      const seen = [];
      const watch = (request) => request.on("information", ({ statusCode }) => seen.push(statusCode)).on("error", ({ code }) => seen.push(code));
      const response = await send(rawUrl(peer, raw), { agent: new OwnAgent(), maxHeaderSize: 1000 }, undefined, watch).catch(() => undefined);
      outcomes.push([seen, response && ["statusCode", "statusMessage", "httpVersion", "rawHeaders", "headers", "trailers", "text"].map((name) => response[name])]);
    }
    return outcomes;
  },
  interruptions: ({ peer }) =>
    Promise.all([
      codeOf(() => send(`http://${peer}/never`, { agent: new OwnAgent(), signal: AbortSignal.timeout(20) })),
      codeOf(() => send(`http://${peer}/never`, { agent: new OwnAgent({ timeout: 20 }) }, undefined, (request) => request.on("timeout", () => request.destroy()))),
    ]),
});
