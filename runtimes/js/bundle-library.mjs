// Usage: node bundle-library.mjs LIBRARY OUT
// Each file of the library becomes one CommonJS module that holds its npm dependencies. Library
// files stay apart, and require each other by id, so that each is loaded only when it is needed.

import { readdirSync } from "node:fs";
import { isBuiltin } from "node:module";
import path from "node:path";
import { fileURLToPath } from "node:url";

import { build } from "esbuild";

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
      // With a final slash, `buffer/` is the npm package. Only the library itself gets those.
      const bare = isOurs ? name : name.replace(/\/$/, "");
      return isBuiltin(bare) ? { path: `node:${bare.replace(/^node:/, "")}`, external: true } : undefined;
    });
  },
};

await build({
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
  absWorkingDir: here,
  nodePaths: [path.join(here, "node_modules")],
  plugins: [keepLibraryApart],
  logLevel: "warning",
});
