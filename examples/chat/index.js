// A chat room. A request gets the page, and each WebSocket message goes to everyone who is connected.
const { readFileSync } = require("node:fs");
const { createServer } = require("node:http");
const { WebSocketServer } = require("ws");

const page = readFileSync(`${__dirname}/index.html`);
const server = createServer((request, response) => {
  response.setHeader("content-type", "text/html; charset=utf-8").end(page);
});

const room = new WebSocketServer({ server, maxPayload: 4096 });
room.on("connection", (socket) => {
  socket.on("error", (error) => console.warn(`A connection failed: ${error.message}`));
  socket.on("message", (message) => {
    for (const member of room.clients) {
      if (member.readyState === member.OPEN) member.send(message.toString());
    }
  });
});

server.listen(process.env.PORT ?? 3000);
