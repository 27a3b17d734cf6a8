const { WebSocketServer } = require("ws");

new WebSocketServer({ port: process.env.PORT, path: "/echo" }).on("connection", (ws) => ws.on("message", (data) => ws.send(`got ${data}`)));
