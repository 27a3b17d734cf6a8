// The ws package on a server that routes its own handshakes.
import { createServer } from "node:http";
import { Socket } from "node:net";

import { WebSocketServer, createWebSocketStream } from "ws";

const server = createServer((request, response) => response.end(`${rooms.clients.size} connected, last closed with ${lastClose}`));
const rooms = new WebSocketServer({ noServer: true, perMessageDeflate: { threshold: 0 }, maxPayload: 3 << 20, handleProtocols: (offered) => offered.has("b") && "b" });
const guarded = new WebSocketServer({ noServer: true, verifyClient: (_, done) => setTimeout(done, 1, false, 403, "Keep out", { "x-reason": "none" }) });
let lastClose;

const commands = {
  describe: (ws, { socket, headers, upgrade, url }) => ws.send(JSON.stringify([socket instanceof Socket, socket.readyState, typeof socket.remotePort, headers.upgrade, upgrade, url, ws.protocol])),
  broadcast: () => rooms.clients.forEach((client) => client.send("to all")),
  ping: (ws) => ws.once("pong", (data) => ws.send(`pong ${data}`)).ping("mine"),
  close: (ws) => ws.close(4001, "goodbye"),
  terminate: (ws) => ws.terminate(),
  timeout: (ws, { socket }) => socket.setTimeout(20, () => ws.send("timed out")),
  pause(ws) {
    ws.pause();
    ws.send("paused");
    setTimeout(() => ws.send("resuming", () => ws.resume()), 50);
  },
  // The reader has paused, so sending must back up, and then drain in order.
  flood(ws, { socket }) {
    const [block, finished] = [Buffer.alloc(1 << 16), []];
    let count = 0;
    const send = (index = count++) => ws.send(block, () => finished.push(index));
    const step = () => {
      send();
      if (ws.bufferedAmount < 1 << 20) return setImmediate(step);
      socket.once("drain", () => setImmediate(() => ws.send(`drained ${ws.bufferedAmount} ${finished.length === count && finished.every((value, index) => value === index)}`)));
      rooms.clients.forEach((client) => client !== ws && client.send("backed up"));
    };
    step();
  },
};

rooms.on("headers", (lines) => lines.push("Set-Cookie: a=1", "Set-Cookie: b=2"));
rooms.on("connection", (ws, request) => {
  if (request.url === "/stream") {
    const stream = createWebSocketStream(ws);
    return stream.pipe(stream);
  }
  ws.on("error", () => {}).on("close", (code, reason) => {
    lastClose = code;
    rooms.clients.forEach((client) => client.send(`left ${code} ${reason}`));
  });
  ws.on("message", (data, isBinary) => (!isBinary && commands[data] ? commands[data](ws, request) : ws.send(data, { binary: isBinary })));
});

server.on("upgrade", (request, socket, head) => {
  if (request.url === "/unauthorized") {
    socket.write("HTTP/1.1 401 Unauthorized\r\n\r\n");
    return socket.destroy();
  }
  if (request.url === "/in-pieces") {
    for (const piece of ["HTTP/1.1 40", "4 Not Found\r\nTransfer-Encoding: chunked\r", "\n\r\n2\r\nno\r\n", "4\r\n way\r\n0\r\n\r\n"]) socket.write(piece);
    return socket.end();
  }
  const chosen = request.url === "/guarded" ? guarded : rooms;
  chosen.handleUpgrade(request, socket, head, (ws) => chosen.emit("connection", ws, request));
});
server.listen(process.env.PORT);
