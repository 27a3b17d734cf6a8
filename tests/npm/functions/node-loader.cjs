// The CommonJS loader's hooks, files outside the package, and stack frames.
const fs = require("node:fs");
const Module = require("node:module");
const { basename, relative } = require("node:path");

const { probes } = require("./_cases.cjs");

function written(files) {
  const root = fs.mkdtempSync("/tmp/case-");
  for (const [name, text] of Object.entries(files)) fs.writeFileSync(`${root}/${name}`, text);
  return root;
}

function patched(object, name, replace, work) {
  const original = object[name];
  object[name] = replace(original);
  try {
    return work();
  } finally {
    if (original) object[name] = original;
    else delete object[name];
  }
}

const watching = (seen) => (original) => function (request, ...rest) {
  seen.push(request);
  return original.call(this, request, ...rest);
};
const aliasing = (original) => (request, ...rest) => original.call(Module, request.replace("~", "."), ...rest);
const named = (...parts) => parts.join("");

module.exports = probes([
  () => [Module.name, Module.Module === Module, module instanceof Module, module.constructor === Module, Module._cache === require.cache],
  () => module.paths.slice(0, 2).map((path) => relative(__dirname, path)),
  () => Object.keys(require.extensions),
  (_, seen = []) => patched(Module.prototype, "require", watching(seen), () => [require("node:os").EOL, seen]),
  (_, seen = []) => patched(Module, "_load", watching(seen), () => [module.require("path").sep, seen]),
  () => patched(Module, "_resolveFilename", aliasing, () => require(named("~/", "_cases.cjs")).probes === probes),
  () => patched(require.extensions, ".txt", () => (module, file) => (module.exports = fs.readFileSync(file, "utf8")), () => require(`${written({ "a.txt": "é" })}/a`)),
  () => require(written({ "index.js": "module.exports = [require('./b'), require('./c.cjs'), require('os').EOL]", "b.json": "\uFEFF[1]", "c.cjs": "#!/bin/node\nexports.by = module.parent.filename.slice(-8)" })),
  (_, root = written({ "a.js": "" })) => [require(`${root}/a`) === require(`${root}/a.js`), require.cache[`${root}/a.js`].loaded],
  () => require(`${written({ "a.js": "null.a" })}/a`),
  () => require(`${written({})}/a`),
  () => Module.createRequire(`${written({ "a.json": "2" })}/`)("./a"),
  (_, made = new Module("made", module)) => (made._compile("exports.a = [__filename, typeof require('./_cases.cjs')]", made.filename = `${__dirname}/made.js`), [basename(made.exports.a[0]), made.exports.a[1]]),
  () => [require.resolve("fs"), require.resolve("node:fs"), relative(__dirname, require.resolve("lodash/fp"))],
  () => relative(__dirname, require.resolve(named("./", "fp"), { paths: [__dirname, `${__dirname}/../node_modules/lodash`] })),
  () => require.resolve(named("lo", "dash"), { paths: [] }),
  () => [require.resolve.paths("fs"), require.resolve.paths("./a")[0] === __dirname, Module._nodeModulePaths("/a/node_modules/b"), Module.wrap("a")],
  () => patched(Error, "prepareStackTrace", () => (_, [frame]) => [frame.getFileName() === __filename, frame.getLineNumber(), String(frame).includes(__filename)], () => new Error().stack),
  () => patched(Error, "prepareStackTrace", () => undefined, () => new Error("cleared").stack.split("\n")[0]),
]);
