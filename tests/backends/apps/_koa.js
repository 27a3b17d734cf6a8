import { Readable } from "node:stream";

import { bodyParser } from "@koa/bodyparser";
import Router from "@koa/router";
import Koa from "koa";

const router = new Router()
  .get("/users/:id", (ctx) => (ctx.body = { id: ctx.params.id, query: ctx.query, isLocal: ctx.ip.endsWith("127.0.0.1") }))
  .post("/echo", (ctx) => Object.assign(ctx, { status: 201, body: ctx.request.body }))
  .delete("/echo", (ctx) => (ctx.body = null))
  .get("/stream", (ctx) => (ctx.body = Readable.from(["one", "two"])))
  .get("/cookies", (ctx) => (ctx.cookies.set("a", "1", { signed: true }), (ctx.body = "set")))
  .get("/throws", (ctx) => ctx.throw(403, "No entry"));

export default new Koa({ keys: ["secret"] }).use(bodyParser()).use(router.routes()).use(router.allowedMethods());
