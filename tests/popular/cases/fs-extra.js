import fs from "fs-extra";

import { answer, scratch } from "./_shared.js";

export default answer(async () => {
  const root = scratch();
  await fs.outputJson(`${root}/a/b/c.json`, { name: "é" });
  await fs.copy(`${root}/a`, `${root}/copy`);
  await fs.move(`${root}/copy/b`, `${root}/moved`);
  await fs.remove(`${root}/a`);
  return [await fs.readJson(`${root}/moved/c.json`), await fs.pathExists(`${root}/a`), fs.readdirSync(root)];
});
