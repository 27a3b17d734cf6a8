// Usage: node http-server.mjs ADDRESS FILE
// Serves a function that answers with JSON, on Node's own HTTP server with no framework.
import { createServer } from "node:http";

const [host, port] = process.argv[2].split(":");
const handler = (await import(process.argv[3])).default;

createServer(async (request, response) => {
  const { status, body } = await handler({ request, response });
  response.statusCode = status;
  response.setHeader("content-type", "application/json").end(JSON.stringify(body));
}).listen(Number(port), host);
