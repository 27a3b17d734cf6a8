// Usage: node compare.js --list           prints each function's name and flags
//        node compare.js URL [NAME...]    sends each function's requests to URL followed by its name, and to Node
// It prints the differences, and fails if there are any.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync, readdirSync, writeFileSync } from "node:fs";
import http from "node:http";
import { connect, createServer } from "node:net";
import { setTimeout as sleep } from "node:timers/promises";
import { isDeepStrictEqual } from "node:util";
import { brotliDecompressSync, gunzipSync } from "node:zlib";

import cases from "./cases.js";

/** These belong to the connection or the platform. */
const IGNORED_HEADERS = /^(?:connection|date|keep-alive|transfer-encoding|x-fission-.*)$/;
const DECODERS = { gzip: gunzipSync, br: brotliDecompressSync };

/** Writes each TypeScript file's JavaScript beside it. Only Node's side runs that. */
async function compile() {
  const { default: ts } = await import("typescript");
  const { options } = ts.convertCompilerOptionsFromJson({ ...JSON.parse(readFileSync("tsconfig.json")).compilerOptions, module: "esnext" });
  for (const file of readdirSync("apps", { recursive: true }).filter((name) => /\.tsx?$/.test(name))) {
    const { outputText } = ts.transpileModule(readFileSync(`apps/${file}`, "utf8"), { compilerOptions: options, fileName: file });
    writeFileSync(`apps/${file.replace(/\.tsx?$/, ".js")}`, outputText);
  }
}

async function startNode(file) {
  const probe = createServer().listen(0);
  const { port } = probe.address();
  await once(probe.close(), "close");
  const path = `apps/${file.replace(/\.tsx?$/, ".js")}`;
  const listens = /\b(?:listen|serve)\(/.test(readFileSync(path, "utf8"));
  const node = spawn(process.execPath, listens ? [path] : ["under-node.js", path], { env: { ...process.env, PORT: port }, stdio: ["ignore", "ignore", "inherit"] });
  // A program may try its port briefly before it listens for good, so one connection is not enough.
  for (let connections = 0; node.exitCode === null; ) {
    await sleep(100);
    const socket = connect(port, "127.0.0.1");
    const isUp = await once(socket, "connect").then(() => true, () => false);
    socket.destroy();
    connections = isUp ? connections + 1 : 0;
    if (connections === 2) return { node, url: `http://127.0.0.1:${port}` };
  }
  throw new Error(`${file} did not start under Node`);
}

/** `jar` holds the cookies of the previous answer. */
async function send(base, { method, path, headers, body, isChunked, sendsCookies, leavesAfter, pausesAfter }, jar) {
  const cookie = sendsCookies ? { cookie: jar.map((line) => line.split(";")[0]).join("; ") } : {};
  const request = http.request(base + path, { method, agent: false, headers: { ...headers, ...cookie, connection: "keep-alive" }, signal: AbortSignal.timeout(leavesAfter ?? 30_000) });
  if (isChunked) request.write(body.slice(0, 5));
  request.on("error", () => {}).end(isChunked ? body.slice(5) : body);
  const [response] = await once(request, "response").catch(() => []);
  const chunks = [];
  await new Promise((resolve) => response?.on("data", (chunk) => chunks.push(chunk)).on("close", resolve) ?? resolve());
  request.destroy();
  await sleep(leavesAfter ?? pausesAfter ?? 0);
  const bytes = leavesAfter ? Buffer.alloc(0) : Buffer.concat(chunks);
  const fields = Object.entries(response?.headers ?? {}).filter(([name]) => !IGNORED_HEADERS.test(name));
  const text = String(DECODERS[response?.headers["content-encoding"]]?.(bytes) ?? bytes);
  return { status: response?.statusCode, isComplete: response?.complete, ...Object.fromEntries(fields), body: text };
}

/** Returns the fields of our answer that are wrong, each with what it should be. */
function differencesOf(request, ours, nodes) {
  const expected = nodes ?? { status: request.status, ...request.answer };
  const names = new Set([...Object.keys(expected), ...(nodes ? Object.keys(ours) : [])]);
  // The host gives a length to any body that it gets whole, and none to a 204.
  if (!expected["content-length"] || expected.status === 204) names.delete("content-length");
  const wrong = (ours.status === expected.status ? [...names] : ["status", "body"]).filter((name) => !isDeepStrictEqual(ours[name], expected[name]));
  const show = (value) => JSON.stringify(value)?.slice(0, 1000);
  const lines = wrong.map((name) => `${name}\n    ours     ${show(ours[name])}\n    expected ${show(expected[name])}`);
  return expected.status === request.status ? lines : [`Node's status is ${expected.status}: ${show(expected.body)}`, ...lines];
}

async function compare(name, base) {
  const { file, requests } = cases[name];
  const { node, url } = requests.every((request) => request.answer) ? {} : await startNode(file);
  let previous = [];
  try {
    for (const request of requests) {
      const answers = await Promise.all([base + name, url].map((side, index) => side && send(side, request, previous[index]?.["set-cookie"])));
      for (const line of differencesOf(request, ...(previous = answers))) {
        console.log(`${name}: ${request.method ?? "GET"} ${request.path}: ${line}`);
        process.exitCode = 1;
      }
    }
  } finally {
    node?.kill("SIGKILL");
  }
}

const [base, ...chosen] = process.argv.slice(2);
if (base === "--list") {
  for (const [name, { file, name: exported, flags = "" }] of Object.entries(cases)) {
    console.log(`${name} --entrypoint apps/${file.replace(/\.\w+$/, "")}${exported ? `.${exported}` : ""} ${flags}`.trim());
  }
} else {
  await compile();
  for (const name of chosen.length > 0 ? chosen : Object.keys(cases)) await compare(name, base);
}
