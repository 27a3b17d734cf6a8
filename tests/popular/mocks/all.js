// Starts the servers that the cases call, and prints their ports as the value of MOCK_PORTS.

import { once } from "node:events";
import { createServer } from "node:net";

import { mongodb, mysql, postgres, redis } from "./databases.js";
import { smtp } from "./smtp.js";
import { web } from "./web.js";

const servers = [web, ...[mongodb, mysql, postgres, redis, smtp].map((serve) => createServer((socket) => serve(socket.on("error", () => {}))))];
await Promise.all(servers.map((server) => once(server.listen(0, "127.0.0.1"), "listening")));
console.log(servers.map((server) => server.address().port).join("-"));
