import { Hono } from "hono";
import { setCookie } from "hono/cookie";
import { cors } from "hono/cors";
import { etag } from "hono/etag";
import { HTTPException } from "hono/http-exception";
import { sign, verify } from "hono/jwt";
import { streamSSE } from "hono/streaming";

const app = new Hono().use(cors());
app.get("/", etag(), (c) => c.text("hello é"));
app.get("/users/:id", (c) => {
  setCookie(c, "seen", "1");
  return c.json({ id: c.req.param("id"), tags: c.req.queries("tag") }, 201);
});
app.post("/", async (c) => c.json({ got: await c.req.json() }));
app.post("/form", async (c) => {
  const { field, file } = await c.req.parseBody();
  return c.json([field, file.name, file.type, await file.text()]);
});
app.get("/token", async (c) => c.json(await verify(await sign({ sub: "me" }, "secret"), "secret", "HS256")));
app.get("/events", (c) =>
  streamSSE(c, async (stream) => {
    await stream.writeSSE({ data: "one" });
    await stream.sleep(5);
    await stream.writeSSE({ data: "two", event: "last" });
  }),
);
app.get("/proxy", (c) => fetch(`http://${c.req.query("upstream")}/upstream/status/418`));
app.get("/denied", () => {
  throw new HTTPException(401, { message: "no" });
});

export default app;
