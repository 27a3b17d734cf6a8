// Usage: node bundle-library.mjs LIBRARY OUT
// Each file of the library becomes one CommonJS module that holds its npm dependencies. Library
// files stay apart, and require each other by id, so that each is loaded only when it is needed.

import { appendFileSync, mkdirSync, readFileSync, readdirSync, writeFileSync } from "node:fs";
import { isBuiltin } from "node:module";
import path from "node:path";
import { fileURLToPath } from "node:url";

import { build } from "esbuild";
import { builtinModules } from "unenv/node/module";

const [library, outdir] = process.argv.slice(2).map((argument) => path.resolve(argument));
const here = path.dirname(fileURLToPath(import.meta.url));

/** @param {string} file */
const idOf = (file) => path.relative(library, file).replace(/\.js$/, "").replace("/", ":");

const INSPECT_ENGINE = "util:inspect-engine";
/** The formatter's package is minified, has no way to give it an engine, and follows a later Node than 22. @type {[RegExp, string][]} */
const FORMATTER_EDITS = [
  // The two modules that guess at what only the engine knows.
  [/\b\w+\((?:499|727)\)/g, `require("${INSPECT_ENGINE}")`],
  // Node 22 shows a proxy as its target, a symbol that is a key in brackets, and only the message of a getter's error.
  [/\$\{\w+\.stylize\("Proxy\(","special"\)\}(\$\{\w+\})\$\{\w+\.stylize\("\)","special"\)\}/g, "$1"],
  [/\b(\w+)=(\w+\.stylize\(\w+,"symbol"\))(?=\}else.{1,150}?return!1===(\w+)\.enumerable)/g, "$1=$3.enumerable?`[$${$2}]`:$2"],
  [/(<Inspection threw \(\$\{)\w+\(\w+,(\w+),\w+\)/g, "$1$2.message"],
];

/** @type {import("esbuild").Plugin} */
const fitFormatter = {
  name: "fit-formatter",
  setup(plugin) {
    plugin.onLoad({ filter: /node-inspect-extracted.dist/ }, ({ path: file }) => ({
      contents: FORMATTER_EDITS.reduce((code, [pattern, replacement]) => {
        if (!pattern.test(code)) throw new Error(`${file} no longer has ${pattern}`);
        return code.replace(pattern, replacement);
      }, readFileSync(file, "utf8")),
    }));
  },
};

/** @type {import("esbuild").Plugin} */
const keepLibraryApart = {
  name: "keep-library-apart",
  setup(plugin) {
    plugin.onResolve({ filter: /./ }, ({ path: name, importer, kind, resolveDir }) => {
      if (kind === "entry-point") return undefined;
      if (name === INSPECT_ENGINE) return { path: name, external: true };
      if (name === "bufferutil") return { path: "node:addons/bufferutil", external: true };
      const isOurs = importer.startsWith(library);
      if (isOurs && name.startsWith(".")) return { path: idOf(path.resolve(resolveDir, name)), external: true };
      // With a final slash, `buffer/` is the npm package, for which Node's module serves.
      const bare = name.replace(/\/$/, "");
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
  plugins: [keepLibraryApart, fitFormatter],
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
    code.includes(`${variable}.prototype`) ? `${indent}Object.defineProperty(${variable}, "name", { value: "${name}" }); ${declaration.trimStart()}` : declaration,
  );
}

for (const { path: file, text } of outputFiles) {
  mkdirSync(path.dirname(file), { recursive: true });
  writeFileSync(file, restoreNames(text));
}

/** These modules get no stubs, because code tests for their members or they re-export another module. */
const LEFT_AS_THEY_ARE = /^(?:assert|console|process|sys|path\/|stream\/promises)/;
/** These members get no stubs. Packages test for recent members and have a fallback, which a stub would defeat. */
const PRIVATE_OR_RECENT = /^_|^default$|^getCallSite|CompileCache|^(?:findPackageJSON|registerHooks|stripTypeScriptTypes)$|^transferable/;
/**
 * Packages test for these members too, but a package that never calls one may import it by name. So each is exported as
 * `undefined`. One that packages promisify as they load has to remain a stub.
 * @type {Record<string, string[]>}
 */
const ABSENT = {
  domain: ["active"],
  fs: ["lchmod", "lchmodSync"],
  module: ["register"],
};
/** The modules and members that unenv does not list. undici binds `createZstdDecompress` as it loads. @type {Record<string, string[]>} */
const UNLISTED = { sea: ["getAsset", "isSea"], sqlite: [], test: ["after", "before", "describe", "it", "mock", "test"], "test/reporters": [], zlib: ["createZstdDecompress"] };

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
