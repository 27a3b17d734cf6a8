import { createServer } from "node:http";

import { Server } from "socket.io";

const server = createServer();
const io = new Server(server);
io.use((socket, next) => next(socket.handshake.auth.name ? undefined : new Error("who are you?")));
io.on("connection", (socket) => {
  const { name } = socket.handshake.auth;
  socket.join("room");
  socket.on("echo", (value, reply) => reply(value, socket.conn.transport.name));
  socket.on("say", (text) => socket.to("room").emit("news", `${name}: ${text}`));
  socket.on("disconnect", (reason) => io.emit("news", `${name} left: ${reason}`));
});
server.listen(process.env.PORT);
