// Each connection prints its request's id, and fails when it is told to.
import { WebSocketServer } from "ws";

const server = new WebSocketServer({ port: process.env.PORT, perMessageDeflate: true });
server.on("connection", (ws, { headers }) => {
  const print = (event) => console.log(`${event} of ${headers["x-fission-request-id"]}`);
  ws.on("close", () => {
    print("close");
    server.clients.forEach((client) => client.send(`${server.clients.size} left`));
  });
  ws.on("message", (data) => {
    const [command, others] = [String(data), [...server.clients].filter((client) => client !== ws)];
    if (command === "throw") throw new Error("a bad message");
    if (command === "terminate others") return others.forEach((client) => client.terminate());
    if (command === "flood others") others.forEach((client) => client.send(Buffer.alloc(1 << 20)));
    print("message");
    setTimeout(() => {
      print("timer");
      ws.send(command);
    }, 1);
  });
});
