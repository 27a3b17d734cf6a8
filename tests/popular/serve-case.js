// Usage: node serve-case.js NAME
// Serves one case under Node, and sends its port to the parent process.

import { subscribe } from "node:diagnostics_channel";
import { createServer } from "node:http";

subscribe("tracing:net.server.listen:asyncEnd", ({ server }) => process.send(server.address().port));
process.on("disconnect", () => process.exit());
process.env.PORT = "0";

const { default: handler } = await import(`./cases/${process.argv[2]}.js`);
if (handler) createServer(async (_, response) => response.end(await (await handler.fetch()).text())).listen(0, "127.0.0.1");
