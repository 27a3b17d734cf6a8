// Serves each of ./functions at /NAME under Node, and is the peer of their plain requests: an echo, a source of raw
// responses and frames, and a proxy to loopback. It prints its address.

import { createHash } from "node:crypto";
import { createServer } from "node:http";
import { connect } from "node:net";
import { json, text } from "node:stream/consumers";

const connections = new WeakMap();
let accepted = 0;
const rawOf = (request) => Buffer.from(new URL(request.url, "http://peer").searchParams.get("bytes") ?? "", "hex");

async function answer(request, response) {
  const { method, url, headers, socket } = request;
  if (url.startsWith("/raw")) return socket.end(rawOf(request));
  if (url === "/never") return undefined;
  if (url === "/redirect") return response.writeHead(307, { location: "/echo" }).end();
  if (url.includes("/echo")) return response.end(JSON.stringify({ method, url, headers, body: await text(request), connection: connections.get(socket) }));
  const { default: handler } = await import(`./functions${url}.js`);
  const { body } = await handler({ request: { body: await json(request) } });
  return response.end(JSON.stringify(body));
}

function tunnel(request, socket) {
  if (!request.headers["proxy-authorization"]) return socket.end("HTTP/1.1 407 Who are you\r\nContent-Length: 2\r\n\r\nno");
  const target = connect(Number(request.url.split(":").at(-1)), "127.0.0.1", () => socket.write("HTTP/1.1 200 OK\r\n\r\n"));
  return socket.pipe(target.on("error", () => socket.destroy())).pipe(socket);
}

/** Sends the frames that the URL holds, and hangs up once the client has sent anything but a pong. */
function sendFrames(request, socket) {
  const accept = createHash("sha1").update(`${request.headers["sec-websocket-key"]}258EAFA5-E914-47DA-95CA-C5AB0DC85B11`).digest("base64");
  const head = `HTTP/1.1 101 Switching Protocols\r\nConnection: Upgrade\r\nUpgrade: websocket\r\nSec-WebSocket-Accept: ${request.url === "/impostor" ? "" : accept}\r\n\r\n`;
  socket.write(Buffer.concat([Buffer.from(head), rawOf(request)]));
  socket.on("data", (frame) => (frame[0] === 0x8a ? socket.write(Buffer.from("\x81\x04pong\x88\x02\x03\xe8", "latin1")) : socket.end()));
}

const server = createServer((request, response) => answer(request, response).catch((error) => response.end(error.stack)));
server.on("connection", (socket) => connections.set(socket.on("error", () => {}), ++accepted));
server.on("connect", tunnel).on("upgrade", sendFrames);
server.listen(0, "127.0.0.1", () => console.log(`127.0.0.1:${server.address().port}`));
