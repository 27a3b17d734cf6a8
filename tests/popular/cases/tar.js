import { readdirSync, readFileSync } from "node:fs";

import * as tar from "tar";

import { answer, scratch } from "./_shared.js";

export default answer(async () => {
  const [source, target] = [scratch({ "a.txt": "é", "b/c.txt": "c".repeat(5000) }), scratch()];
  const file = `${scratch()}/files.tgz`;
  await tar.create({ gzip: true, file, cwd: source }, ["a.txt", "b"]);
  await tar.extract({ file, cwd: target });
  return [readdirSync(target, { recursive: true }).sort(), readFileSync(`${target}/a.txt`, "utf8"), readFileSync(`${target}/b/c.txt`).length];
});
