import { serve } from "@hono/node-server";
import { getConnInfo } from "@hono/node-server/conninfo";
import { Hono } from "hono";
import { setCookie } from "hono/cookie";
import { HTTPException } from "hono/http-exception";
import { streamSSE } from "hono/streaming";

const app = new Hono();
app.get("/users/:id", (c) => c.json({ id: c.req.param("id"), query: c.req.queries(), isLocal: getConnInfo(c).remote.address.endsWith("127.0.0.1") }));
app.post("/echo", async (c) => c.json(await c.req.json(), 201));
app.delete("/echo", (c) => c.body(null, 204));
app.post("/upload", async (c) => c.json({ size: (await c.req.parseBody()).file.size }));
app.get("/cookies", (c) => (setCookie(c, "a", "1"), setCookie(c, "b", "2"), c.text("set")));
app.get("/throws", () => Promise.reject(new HTTPException(403, { message: "No entry" })));
app.get("/stream", (c) =>
  streamSSE(c, async (stream) => {
    for (const data of ["one", "two"]) await stream.writeSSE({ data }).then(() => stream.sleep(5));
  }),
);

serve({ fetch: app.fetch, port: Number(process.env.PORT) });
