// Serves each of ./functions at /NAME, and prints its address.

import { createServer } from "node:http";
import { json } from "node:stream/consumers";

const server = createServer(async (request, response) => {
  const { default: handler } = await import(`./functions${request.url}.mjs`);
  response.end(JSON.stringify((await handler({ request: { body: await json(request) } })).body));
});
server.listen(0, "127.0.0.1", () => console.log(`127.0.0.1:${server.address().port}`));
