// Usage: PORT=NUMBER node under-node.js FILE
// Serves what a file exports, as the platform that it was written for would.

import { createServer } from "node:http";
import { buffer } from "node:stream/consumers";
import { pathToFileURL } from "node:url";

const exported = await import(pathToFileURL(process.argv[2]));
const port = Number(process.env.PORT);

/** Stands in for API Gateway, with payload format 2.0. */
async function gateway(req, res) {
  const { pathname, search } = new URL(req.url, "http://host");
  const { cookie, ...headers } = req.headers;
  const http = { method: req.method, path: pathname, sourceIp: req.socket.remoteAddress };
  const event = { version: "2.0", rawPath: pathname, rawQueryString: search.slice(1), headers, cookies: cookie?.split("; "), requestContext: { http }, body: String(await buffer(req)) || undefined };
  // The gateway has the whole body, however it was sent.
  delete headers["transfer-encoding"];
  const result = await exported.handler(event, { getRemainingTimeInMillis: () => 60_000 });
  res.writeHead(result.statusCode, { ...result.headers, "set-cookie": result.cookies ?? [] }).end(result.body, result.isBase64Encoded ? "base64" : "utf8");
}

const app = exported.app ?? exported.default;
if (exported.handler) createServer(gateway).listen(port);
else if (app.listen) await app.listen({ port });
else createServer(app).listen(port);
