// Usage: node compare.js FILE URL
// Has the conversation for an app of apps/ with the function at URL, and with the app under Node. It fails if they differ.

import { deepStrictEqual } from "node:assert";
import { spawn } from "node:child_process";
import { once } from "node:events";
import { createServer } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";

import conversations from "./conversations.js";

const [file, url] = process.argv.slice(2);
const probe = createServer().listen(0);
const { port } = probe.address();
await once(probe.close(), "close");
const node = spawn(process.execPath, [`apps/${file}`], { env: { ...process.env, PORT: port }, stdio: ["ignore", "ignore", "inherit"] });
process.on("exit", () => node.kill("SIGKILL"));
setTimeout(() => {
  throw new Error(`the conversation with ${file} did not end`);
}, 120_000);

const base = `http://127.0.0.1:${port}`;
while (!(await fetch(`${base}/socket.io/`).catch(() => false))) await sleep(50);
const expected = await conversations[file](base);
console.log(expected);
deepStrictEqual(await conversations[file](url), expected);
process.exit();
