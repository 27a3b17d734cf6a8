// Usage: MOCK_PORTS=… node compare.js NAME URL
// Exits with 0 if the function at URL answers as the case does under Node, and otherwise prints why not.

import { deepStrictEqual } from "node:assert";
import { fork } from "node:child_process";

import { callOnce, conversations } from "./conversations.js";

const [name, url] = process.argv.slice(2);
const converse = conversations[name] ?? callOnce;

const node = fork("serve-case.js", [name], { cwd: import.meta.dirname, env: { ...process.env, TZ: "UTC", LC_ALL: "en_US" }, stdio: ["ignore", "ignore", "inherit", "ipc"] });
const port = await new Promise((resolve, reject) => node.once("message", resolve).once("exit", () => reject(new Error("The case fails under Node"))));
const expected = await converse(`http://127.0.0.1:${port}`);
node.disconnect();
deepStrictEqual(await converse(url), expected);
