import { Readable } from "node:stream";

import Fastify from "fastify";

const app = Fastify({ logger: true });
let finished = 0;

app.addHook("onResponse", async () => void finished++);
app.register(async (routes) => {
  await new Promise((resolve) => setTimeout(resolve, 10));
  routes.get("/users/:id", async (request) => ({ id: request.params.id, query: request.query, isLocal: request.ip.endsWith("127.0.0.1") }));
});
const schema = { body: { type: "object", required: ["name"] }, response: { 201: { type: "object", properties: { name: { type: "string" } } } } };
app.post("/echo", { schema }, async (request, reply) => reply.code(201).send(request.body));
app.delete("/echo", async (request, reply) => reply.code(204).send());
app.get("/stream", (request, reply) => reply.type("text/plain").send(Readable.from(["one", "two"])));
app.get("/cookies", (request, reply) => reply.header("set-cookie", "a=1").header("set-cookie", "b=2").send(`${finished} finished`));
app.get("/throws", async () => Promise.reject(new Error("No entry")));
app.get("/injected", async () => {
  const { statusCode, headers, body } = await app.inject({ method: "POST", url: "/echo", payload: { name: "é" } });
  return { statusCode, names: Object.keys(headers), body };
});

export default app;
