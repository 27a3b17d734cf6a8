// A mail server that accepts any message, and answers with its hash.

import { hash } from "node:crypto";
import { createInterface } from "node:readline";

const REPLIES = { EHLO: "250-mock\r\n250 AUTH PLAIN", AUTH: "235 Welcome", DATA: "354 Go on", QUIT: "221 Bye" };

export function smtp(socket) {
  let message;
  socket.write("220 mock\r\n");
  createInterface({ input: socket, crlfDelay: Infinity }).on("error", () => {}).on("line", (line) => {
    if (message && line !== ".") return void message.push(line);
    socket.write(`${message ? `250 ${hash("sha1", message.join("\n"))}` : (REPLIES[line.slice(0, 4)] ?? "250 OK")}\r\n`);
    message = line === "DATA" ? [] : undefined;
  });
}
