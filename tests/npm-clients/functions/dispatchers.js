// More of undici, and fetch through it. `peer` is native.js.

import { Readable } from "node:stream";
import { gzipSync } from "node:zlib";

import * as undici from "undici";

import { cases, codeOf, echoed, secureUrl } from "./_shared.js";

const rawUrl = (peer, ...parts) => `http://${peer}/raw?bytes=${Buffer.concat(parts.map((part) => Buffer.from(part))).toString("hex")}`;
const forBoth = (work) => async (settings) => [await work(settings, fetch, new undici.Agent()), await work(settings, undici.fetch, new undici.Agent())];

export default cases({
  redirect: forBoth(async ({ peer }, fetch, dispatcher) => {
    const response = await fetch(`http://${peer}/redirect`, { method: "PUT", body: "again", dispatcher });
    return [response.redirected, response.statusText, echoed(await response.json())];
  }),
  streams: forBoth(async ({ peer }, fetch, dispatcher) => {
    const response = await fetch(`http://${peer}/echo`, { method: "POST", body: Readable.toWeb(Readable.from([Buffer.from("a"), Buffer.from("b")])), duplex: "half", dispatcher });
    const [copy, chunks] = [response.clone(), []];
    for await (const chunk of response.body) chunks.push(chunk);
    return [JSON.parse(Buffer.concat(chunks)).body, response.bodyUsed, copy.bodyUsed, (await copy.json()).body, await codeOf(() => response.text())];
  }),
  compressed: forBoth(async ({ peer }, fetch, dispatcher) => {
    const response = await fetch(rawUrl(peer, "HTTP/1.1 200 OK\r\nContent-Encoding: gzip\r\nSet-Cookie: a\r\nSet-Cookie: b\r\n\r\n", gzipSync("é")), { dispatcher });
    return [response.headers.getSetCookie(), await response.text()];
  }),
  failures: forBoth(async ({ peer }, fetch, dispatcher) => [
    await codeOf(() => fetch(`http://${peer}/never`, { dispatcher, signal: AbortSignal.timeout(20) })),
    await codeOf(async () => (await fetch(rawUrl(peer, "HTTP/1.1 200 OK\r\nContent-Length: 9\r\n\r\ncut"), { dispatcher })).text()),
  ]),
  proxy: forBoth(async (settings, fetch) => {
    const dispatcher = new undici.ProxyAgent({ uri: `http://${settings.peer}`, token: "a", requestTls: { ca: settings.ca } });
    return echoed(await (await fetch(secureUrl(settings), { dispatcher })).json());
  }),
  mock: forBoth(async (_, fetch) => {
    const dispatcher = new undici.MockAgent();
    dispatcher.disableNetConnect();
    dispatcher.get("http://mock.test").intercept({ path: "/", method: "POST", body: "a" }).reply(201, "mocked");
    return (await fetch("http://mock.test", { method: "POST", body: "a", dispatcher })).text();
  }),
  async form({ peer }) {
    const body = new undici.FormData();
    body.append("file", new Blob(["1,2"]), "a.csv");
    const sent = await (await undici.fetch(`http://${peer}/echo`, { method: "POST", body })).json();
    const form = await new undici.Response(sent.body, { headers: sent.headers }).formData();
    return [form.get("file").name, await form.get("file").text()];
  },
  async interceptors({ peer }) {
    const dispatcher = new undici.Agent().compose(undici.interceptors.redirect({ maxRedirections: 1 }), undici.interceptors.retry());
    return echoed(await (await undici.request(`http://${peer}/redirect`, { dispatcher })).body.json());
  },
});
