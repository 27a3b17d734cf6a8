import { serve, upgradeWebSocket } from "@hono/node-server";
import { Hono } from "hono";
import { WebSocketServer } from "ws";

const app = new Hono().get("/echo", upgradeWebSocket((c) => ({ onMessage: ({ data }, ws) => ws.send(`${c.req.query("name")} ${data}`) })));
serve({ fetch: app.fetch, port: process.env.PORT, websocket: { server: new WebSocketServer({ noServer: true }) } });
