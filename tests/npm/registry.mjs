// Usage: node registry.mjs CACHE
// An npm registry on loopback, of the packages in ./package-lock.json, from the cache that `npm ci`
// filled. It prints its address.

import { readFileSync } from "node:fs";
import { createServer } from "node:http";

const cache = process.argv[2];
const packages = Object.entries(JSON.parse(readFileSync("package-lock.json")).packages)
  .filter(([, entry]) => entry.integrity)
  .map(([location, entry]) => ({ name: location.split("node_modules/").at(-1), ...entry }));
const pathOf = ({ name, version }) => `/${name}/-/${name.split("/").at(-1)}-${version}.tgz`;

function tarball({ integrity }) {
  const hex = Buffer.from(integrity.replace("sha512-", ""), "base64").toString("hex");
  return readFileSync(`${cache}/_cacache/content-v2/sha512/${hex.slice(0, 2)}/${hex.slice(2, 4)}/${hex.slice(4)}`);
}

const server = createServer((request, response) => {
  const path = decodeURIComponent(request.url);
  const file = packages.find((entry) => pathOf(entry) === path);
  if (file) return response.end(tarball(file));
  const versions = packages.filter(({ name }) => `/${name}` === path).map((entry) => [
    entry.version,
    { ...entry, dist: { integrity: entry.integrity, tarball: `http://${request.headers.host}${pathOf(entry)}` } },
  ]);
  response.writeHead(versions.length > 0 ? 200 : 404, { "content-type": "application/json", "cache-control": "public, max-age=300" });
  response.end(JSON.stringify({ name: path.slice(1), versions: Object.fromEntries(versions), "dist-tags": { latest: versions[0]?.[0] } }));
});
server.listen(0, "127.0.0.1", () => console.log(`127.0.0.1:${server.address().port}`));
