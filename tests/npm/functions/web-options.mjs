import { createHash } from "node:crypto";
import http from "node:http";
import { json } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import url from "node:url";

import cases from "./_cases.cjs";

const nameOf = async (work) => (await cases.thrown(work))[0] ?? "no error";
const seen = async (base, init, ...names) => {
  const headers = await (await fetch(`${base}/headers`, init)).json();
  return names.map((name) => headers[name]);
};
const got = (...request) => new Promise((resolve, reject) => http.get(...request, resolve).on("error", reject));
const HMAC = { name: "HMAC", hash: "SHA-256" };

export default cases({
  cache: (base) => Promise.all(["no-store", "no-cache", "force-cache"].map((cache) => seen(base, { cache }, "cache-control", "pragma"))),
  referrer: (base) => seen(base, { referrer: "http://a.example/b?c#d", referrerPolicy: "unsafe-url" }, "referer"),
  async integrity(base) {
    const digest = (text) => `sha256-${createHash("sha256").update(text).digest("base64")}`;
    return [await (await fetch(`${base}/status/200`, { integrity: digest("OK") })).text(), await nameOf(() => fetch(`${base}/status/200`, { integrity: digest("no") }))];
  },
  latin1: async (base) => [await seen(base, { headers: { a: "é" } }, "a"), (await json(await got(`${base}/headers`, { headers: { a: "é" } }))).a],
  latin1Answer: async (base) => [(await fetch(`${base}/headers`)).headers.get("x-latin"), (await got(`${base}/headers`)).resume().headers["x-latin"]],
  host: async (base) => (await json(await got(`${base}/headers`, { headers: { Host: "a.example" } }))).host,
  async repeated(base) {
    const { a, cookie } = await json(await got(`${base}/headers`, { headers: { a: "1", A: "2", cookie: ["b=1", "c=2"] } }));
    return [a, cookie];
  },
  agentTimeout: (base) => new Promise((resolve) => {
    const request = http.get(`${base}/never`, { agent: new http.Agent({ timeout: 10 }) });
    request.on("timeout", () => request.destroy()).on("error", ({ code }) => resolve(code));
  }),
  async borrowedChunks() {
    const chunk = new Uint8Array([1]);
    await new Response((async function* () { yield chunk; })()).body.getReader().read();
    return [chunk.length, await new Response("\ufeff[1]").json()];
  },
  async earlyMessage() {
    const { port1, port2 } = new MessageChannel();
    port1.postMessage(1);
    await sleep(5);
    return new Promise((resolve) => port2.addEventListener("message", ({ data }) => resolve(data))).finally(() => port2.close());
  },
  async clearedTimer() {
    let calls = 0;
    const timer = setTimeout(() => calls++, 1);
    clearTimeout(timer);
    timer.refresh();
    return sleep(10).then(() => calls);
  },
  files: async () => [await new Blob(["a\r\nb"], { endings: "native" }).text(), await nameOf(() => new FormData().append("a", "text", "a.txt"))],
  keyLimits: () => Promise.all([{}, { alg: "HS512" }, { use: "enc" }, { ext: false }, { key_ops: ["verify"] }].map((limit) => nameOf(() => crypto.subtle.importKey("jwk", { kty: "oct", k: "AAAA", ...limit }, HMAC, true, ["sign"])))),
  keyUsages: () => Promise.all([[], ["encrypt"]].map((usages) => nameOf(() => crypto.subtle.generateKey(HMAC, true, usages)))),
  legacyUrls: () => [{ ...url.parse("http://u:p@A.example:81/a b?c=1&c=2#d", true) }, url.resolve("/a/b", "../c"), url.format({ host: "a", pathname: "b", query: { c: "d e" } })],
  formats: () => [{ unicode: true }, { auth: false }, { search: false, fragment: false }].map((options) => url.format(new URL("http://u:p@é.example:81/a?b#c"), options)),
  fileUrls: () => [url.pathToFileURL("/a b#?%é/").href, url.fileURLToPath("file:///a%20%C3%A9"), url.domainToASCII("É.example"), url.domainToUnicode("xn--9ca.example")],
});
