// Usage: node bundle-library.mjs LIBRARY OUT
// Each file of the library becomes one CommonJS module that holds its npm dependencies. Library
// files stay apart, and require each other by id, so that each is loaded only when it is needed.

import { appendFileSync, mkdirSync, readdirSync, writeFileSync } from "node:fs";
import { isBuiltin } from "node:module";
import path from "node:path";
import { fileURLToPath } from "node:url";

import { build } from "esbuild";
import { builtinModules } from "unenv/node/module";

const [library, outdir] = process.argv.slice(2).map((argument) => path.resolve(argument));
const here = path.dirname(fileURLToPath(import.meta.url));

/** @param {string} file */
const idOf = (file) => path.relative(library, file).replace(/\.js$/, "").replace("/", ":");

/** @type {import("esbuild").Plugin} */
const keepLibraryApart = {
  name: "keep-library-apart",
  setup(plugin) {
    plugin.onResolve({ filter: /./ }, ({ path: name, importer, kind, resolveDir }) => {
      if (kind === "entry-point") return undefined;
      const isOurs = importer.startsWith(library);
      if (isOurs && name.startsWith(".")) return { path: idOf(path.resolve(resolveDir, name)), external: true };
      // npm's assert compares as Node 12 did.
      if (name.endsWith("/util/comparisons")) return { path: "internal:comparisons", external: true };
      // With a final slash, `buffer/` is the npm package. Only the library itself gets those.
      const bare = isOurs ? name : name.replace(/\/$/, "");
      return isBuiltin(bare) ? { path: `node:${bare.replace(/^node:/, "")}`, external: true } : undefined;
    });
  },
};

const { outputFiles } = await build({
  entryPoints: readdirSync(library, { recursive: true, encoding: "utf8" })
    .filter((file) => file.endsWith(".js"))
    .map((file) => path.join(library, file)),
  outbase: library,
  outdir,
  bundle: true,
  format: "cjs",
  platform: "neutral",
  mainFields: ["main"],
  // Its main module would hand back Node's own streams.
  alias: { "readable-stream": "readable-stream/lib/ours/browser.js" },
  // A function may define `window`, and packages must not then act as in a browser.
  define: { window: "undefined" },
  absWorkingDir: here,
  nodePaths: [path.join(here, "node_modules")],
  plugins: [keepLibraryApart],
  logLevel: "warning",
  write: false,
});

/**
 * Gives classes back the names that esbuild changes, since packages test `constructor.name`. Its own `keepNames` would
 * cost a call for every function as a module loads.
 * @param {string} code
 */
function restoreNames(code) {
  for (const [, name] of code.matchAll(/\b(\w+) = class _\1\b/g)) code = code.replaceAll(new RegExp(`(?<![\\w.$])_${name}\\b`, "g"), name);
  // These are numbered to avoid another variable, so only the property can change.
  return code.replace(/^( *)function (([A-Z][A-Za-z]+)\d)\(/gm, (declaration, indent, variable, name) =>
    name === "AssertionError" || code.includes(`${variable}.prototype`) ? `${indent}Object.defineProperty(${variable}, "name", { value: "${name}" }); ${declaration.trimStart()}` : declaration,
  );
}

for (const { path: file, text } of outputFiles) {
  // The formatter cannot see a promise's state, and would call every one pending.
  const code = file === path.join(outdir, "internal", "inspect.js") ? text.replace('"<pending>"', '"<state unknown>"') : text;
  mkdirSync(path.dirname(file), { recursive: true });
  writeFileSync(file, restoreNames(code));
}

/** These modules get no stubs, because code tests for their members or they re-export another module. */
const LEFT_AS_THEY_ARE = /^(?:assert|console|process|sys|path\/|stream\/promises)/;
/** These members get no stubs. Packages test for recent members and have a fallback, which a stub would defeat. */
const PRIVATE_OR_RECENT = /^_|^default$|^get(?:CallSite|SystemErrorMessage)|^glob|CompileCache|^(?:duplexPair|findPackageJSON|openAsBlob|parseEnv|registerHooks|stripTypeScriptTypes)$|^transferable/;
/**
 * Packages test for these members too, but a package that never calls one may import it by name. So each is exported as
 * `undefined`. One that packages promisify as they load, such as `zlib.brotliCompress`, has to remain a stub.
 * @type {Record<string, string[]>}
 */
const ABSENT = {
  buffer: ["transcode"],
  domain: ["active"],
  fs: ["lchmod", "lchmodSync"],
  module: ["register"],
  perf_hooks: ["createHistogram", "monitorEventLoopDelay"],
  worker_threads: ["BroadcastChannel"],
  zlib: ["brotliCompressSync", "createBrotliCompress"],
};
/** The modules and members that unenv does not list. @type {Record<string, string[]>} */
const UNLISTED = { sea: ["getAsset", "isSea"], sqlite: [], test: ["after", "before", "describe", "it", "mock", "test"], "test/reporters": [] };

// Each of Node's modules gets a stub for every member that unenv lists and the library lacks.
for (const name of new Set([...builtinModules, ...Object.keys(UNLISTED)].filter((module) => !LEFT_AS_THEY_ARE.test(module)))) {
  const members = Object.entries(await import(`unenv/node/${name}`).catch(() => ({}))).filter(([member]) => !PRIVATE_OR_RECENT.test(member));
  const functions = members.filter(([, value]) => typeof value === "function").map(([member]) => member);
  const constants = members.filter(([member, value]) => typeof value !== "function" && /^(?:[A-Z][A-Z\d_]+|constants|codes|k[A-Z]\w+)$/.test(member));
  const values = [name, [...functions, ...(UNLISTED[name] ?? [])], Object.fromEntries(constants), ABSENT[name] ?? []].map((value) => JSON.stringify(value));
  const file = path.join(outdir, "node", `${name}.js`);
  mkdirSync(path.dirname(file), { recursive: true });
  appendFileSync(file, `require("internal:complete")(module, ${values.join(", ")});\n`);
}
