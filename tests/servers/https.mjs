// Usage: node https.mjs PORT MUTUAL_PORT, in a directory of certificates.
// Serves HTTP/1.1, HTTP/2 and WebSocket over TLS. The second port refuses a client that has no certificate.

import { once } from "node:events";
import { readFileSync } from "node:fs";
import { constants, createSecureServer } from "node:http2";
import { text } from "node:stream/consumers";

import { WebSocketServer } from "ws";

const [cert, key, ca] = ["server.pem", "server.key", "ca.pem"].map((file) => readFileSync(file));
/** The number of each connection, by its two ports. HTTP/2 hides the socket itself. */
const connections = new Map();
const portsOf = (socket) => `${socket.localPort} ${socket.remotePort}`;
let accepted = 0;

async function answer(request, response) {
  const { socket, method, url, httpVersion: protocol } = request;
  if (url.startsWith("/bytes/")) return response.end(Buffer.alloc(Number(url.slice("/bytes/".length)), "0123456789"));
  if (url === "/only-http1" && request.stream) return request.stream.on("error", () => {}).close(constants.NGHTTP2_HTTP_1_1_REQUIRED);
  const echo = {
    protocol,
    connection: connections.get(portsOf(socket)),
    client: socket.getPeerCertificate()?.subject?.CN ?? null,
    servername: socket.servername || null,
    method,
    url,
    probe: request.headers["x-probe"] ?? null,
    body: await text(request),
  };
  // The response gives no warning, as when a server drops an idle connection.
  const session = request.stream?.session;
  if (url === "/hang-up") response.on("finish", () => (session ? session.close() : socket.end()));
  response.setHeader("content-type", "application/json");
  response.end(JSON.stringify(echo));
}

const webSockets = new WebSocketServer({ noServer: true, perMessageDeflate: true });

function echoMessages(webSocket) {
  webSocket.on("error", console.error);
  webSocket.on("message", (data, binary) => (String(data) === "close" ? webSocket.close(4000, "asked") : webSocket.send(data, { binary })));
}

for (const [index, port] of process.argv.slice(2).entries()) {
  const server = createSecureServer({ cert, key, ca, allowHTTP1: true, requestCert: true, rejectUnauthorized: index === 1 });
  server.prependListener("secureConnection", (socket) => connections.set(portsOf(socket), ++accepted));
  server.on("request", (request, response) => answer(request, response).catch(console.error));
  server.on("upgrade", (request, socket, head) => webSockets.handleUpgrade(request, socket, head, echoMessages));
  await once(server.listen(Number(port), "127.0.0.1"), "listening");
}
console.log("The server is ready.");
