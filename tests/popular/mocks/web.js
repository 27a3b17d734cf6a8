// A server of HTTP, Ethereum's JSON-RPC, WebSockets and Socket.IO.

import { createServer } from "node:http";
import { text } from "node:stream/consumers";
import { gzipSync } from "node:zlib";

import express from "express";
import { Server } from "socket.io";
import { WebSocketServer } from "ws";

const RESULTS = { eth_chainId: "0x1", eth_getBalance: "0x1bc16d674ec80001" };
const call = ({ id, method }) => ({ jsonrpc: "2.0", id, result: RESULTS[method] });

const app = express();
app.use("/echo", async (request, response) => {
  const { method, url, headers } = request;
  response.json({ method, url, type: headers["content-type"], authorization: headers.authorization, body: await text(request) });
});
app.get("/gzip", (_, response) => response.set("content-encoding", "gzip").type("text").end(gzipSync("é".repeat(100))));
app.get("/page", (_, response) => response.send("<title>Héllo</title>"));
app.post("/rpc", express.json(), ({ body }, response) => response.json(Array.isArray(body) ? body.map(call) : call(body)));

export const web = createServer(app);
new Server(web, { destroyUpgrade: false }).on("connection", (socket) => socket.on("shout", (words, reply) => reply(words.toUpperCase())));

const sockets = new WebSocketServer({ noServer: true, perMessageDeflate: true });
web.on("upgrade", (request, socket, head) => {
  if (request.url === "/ws") sockets.handleUpgrade(request, socket, head, (peer) => peer.on("message", (data, binary) => peer.send(data, { binary })));
});
