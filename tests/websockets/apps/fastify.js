import websocket from "@fastify/websocket";
import Fastify from "fastify";

const app = Fastify();
await app.register(websocket);
app.addHook("preValidation", async (request, reply) => request.query.name || reply.code(401).send({ error: "no name" }));
app.get("/echo", { websocket: true }, (ws, request) => ws.on("message", (text) => ws.send(`${request.query.name} ${text}`)));
await app.listen({ port: process.env.PORT });
