// Serves each of ./functions at /NAME as Fission's Node environment would, and at /upstream a server
// for them to call. It prints its address.

import { createPublicKey } from "node:crypto";
import { readdirSync } from "node:fs";
import { text } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { brotliCompressSync, deflateSync, gzipSync } from "node:zlib";

import { getRequestListener } from "@hono/node-server";
import express from "express";

import { makeKeys } from "./keys.mjs";

const app = express();
const waiting = [];
const upstream = express.Router();
app.use("/upstream", upstream);
upstream.all("/echo", async (request, response) => {
  const { "content-type": type, "content-length": length, "x-probe": probe, authorization } = request.headers;
  response.cookie("a", "1").cookie("b", "2");
  response.json({ method: request.method, query: request.query, type, length, probe, authorization, body: await text(request) });
});
upstream.all("/mirror", (request, response) => request.pipe(response.type(request.get("content-type") ?? "bin")));
upstream.get("/headers", (request, response) => response.set("x-latin", "é").send(Buffer.from(JSON.stringify(request.headers))));
upstream.all("/redirect/:status", (request, response) => response.redirect(Number(request.params.status), request.query.to ?? "/upstream/echo"));
upstream.get("/loop", (_, response) => response.redirect("/upstream/loop"));
upstream.get("/status/:status", (request, response) => response.sendStatus(Number(request.params.status)));
upstream.get("/encoded/:encoding", ({ params: { encoding } }, response) => {
  response.set("content-encoding", encoding).type("text").end({ gzip: gzipSync, deflate: deflateSync, br: brotliCompressSync }[encoding]("é".repeat(200_000)));
});
upstream.get("/never", () => {});
upstream.get("/cut", async (_, response) => {
  response.set("content-length", 100).write("part");
  await sleep(50);
  response.destroy();
});
const keys = makeKeys();
upstream.get("/keys", (_, response) => response.json(keys));
upstream.get("/jwks", (_, response) => {
  response.json({ keys: ["rsa", "p256", "p384", "p521", "ed25519"].map((kid) => ({ kid, ...createPublicKey(keys[kid].publicKey).export({ format: "jwk" }) })) });
});
upstream.post("/steps/:file/:step", express.json(), async ({ params, body }, response) => {
  const { steps } = (await import(`./functions/${params.file}`)).default;
  response.json(await steps[params.step](keys, ...body));
});
upstream.post("/supabase/auth/v1/token", express.json(), ({ body }, response) => {
  response.json({ access_token: "token", refresh_token: "refresh", expires_in: 3600, user: { email: body.email } });
});
upstream.get("/supabase/rest/v1/secrets", (_, response) => response.status(403).json({ code: "42501", message: "permission denied" }));
upstream.use("/supabase", async (request, response) => {
  const { apikey, authorization, prefer } = request.headers;
  response.json([{ method: request.method, url: request.url, apikey, authorization, prefer, body: await text(request) }]);
});
// Only calls that overlap get past these two.
upstream.get("/meet/:count", (request, response) => {
  if (waiting.push(response) === Number(request.params.count)) for (const one of waiting.splice(0)) one.end("met");
});
upstream.get("/hold", (_, response) => waiting.push(response) && response.write("held;"));

for (const file of readdirSync("functions").filter((name) => !name.startsWith("_"))) {
  const handler = (await import(`./functions/${file}`)).default;
  const path = `/${file.split(".")[0]}`;
  if (handler.fetch) {
    app.use(path, getRequestListener(handler.fetch, { overrideGlobalObjects: false }));
    continue;
  }
  app.use(path, express.json({ verify: (request, _, bytes) => (request.rawBody = bytes) }), async (request, response) => {
    const { status, headers, body } = await handler({ request, response });
    if (status) response.set(headers ?? {}).status(status).send(body);
  });
}
const server = app.listen(0, "127.0.0.1", () => console.log(`127.0.0.1:${server.address().port}`));
