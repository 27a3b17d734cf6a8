// Sends each WebSocket message back. A plain request gets "ready".
const { createServer } = require("node:http");
const { WebSocketServer } = require("ws");

const server = createServer((_, response) => response.end("ready"));
new WebSocketServer({ server }).on("connection", (socket) => {
  socket.on("error", console.error);
  socket.on("message", (data, binary) => socket.send(data, { binary }));
});
server.listen(process.env.PORT, "127.0.0.1");
