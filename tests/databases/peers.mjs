// Usage: node peers.mjs CERTIFICATES
// Servers for plain sockets and TLS to talk to. It prints their ports as JSON.

import { execFileSync } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import net from "node:net";
import tls from "node:tls";

const read = (name) => readFileSync(`${process.argv[2]}/${name}`);
const identity = { cert: read("server.pem"), key: read("server.key") };
const secureContext = tls.createSecureContext(identity);
const selfSigned = execFileSync("openssl", ["req", "-config", "/dev/null", "-x509", "-subj", "/CN=localhost", "-key", "server.key"], { cwd: process.argv[2] });
const kept = new Set();

/** The first line that a client sends chooses one of these. */
const BEHAVIOURS = {
  echo: (socket) => socket.pipe(socket),
  count(socket, length = 0) {
    socket.on("data", (chunk) => (length += chunk.length)).on("end", () => socket.end(String(length))).resume();
  },
  bye: (socket) => socket.end("bye").resume(),
  flood: (socket) => socket.end(Buffer.alloc(3_000_000, "abc")).resume(),
  reset: (socket) => socket.resetAndDestroy(),
  deaf: (socket) => socket.write("not reading"),
  about: (socket) => socket.end(JSON.stringify([socket.servername, socket.getPeerCertificate().subject?.CN])).resume(),
  material: (socket) => socket.end(socket.exportKeyingMaterial(16, "label").toString("hex")).resume(),
  starttls: (socket) => socket.write("go", () => serve(new tls.TLSSocket(socket, { isServer: true, secureContext }))),
  keep: (socket) => (kept.add(socket), socket.on("close", () => kept.delete(socket)).pipe(socket)),
  open: (socket) => socket.end(String(kept.size)),
  "hang-up": (socket) => Promise.all([...kept].map((one) => once(one.destroy(), "close"))).then(() => socket.end()),
};

function serve(socket) {
  socket.on("error", () => {}).once("data", (chunk) => {
    const [name] = chunk.toString("latin1").split("\n", 1);
    socket.pause().unshift(chunk.subarray(name.length + 1));
    (BEHAVIOURS[name] ?? (() => socket.end("This server does not know that command.\n").resume()))(socket);
  });
}

const secure = (options) => tls.createServer({ ...identity, allowHalfOpen: true, ...options }, serve);
const servers = {
  plain: net.createServer({ allowHalfOpen: true }, serve),
  closed: net.createServer(),
  rude: net.createServer((socket) => socket.once("data", () => socket.end())),
  secure: secure({ ALPNProtocols: ["two", "h2", "one"] }),
  old: secure({ maxVersion: "TLSv1.2", ciphers: "ECDHE-ECDSA-AES128-GCM-SHA256" }),
  mutual: secure({ ca: read("ca.pem"), requestCert: true }),
  selfSigned: secure({ cert: selfSigned }),
  wholeChain: secure({ cert: `${read("server.pem")}${read("ca.pem")}` }),
};
const ports = {};
for (const [name, server] of Object.entries(servers)) {
  await once(server.listen(0, "127.0.0.1"), "listening");
  ports[name] = server.address().port;
}
servers.closed.close();
console.log(JSON.stringify(ports));
