import { createServer } from "node:http";

import { Server } from "socket.io";

const server = createServer();
new Server(server).on("connection", (socket) => socket.on("shout", (text, reply) => reply(text.toUpperCase())));
server.listen(process.env.PORT);
