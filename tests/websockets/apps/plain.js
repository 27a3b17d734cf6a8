// With no listener for `upgrade`, a handshake is an ordinary request.
import { createServer } from "node:http";

createServer((request, response) => response.end(`${request.method} ${request.url} ${request.headers.upgrade}`)).listen(process.env.PORT);
