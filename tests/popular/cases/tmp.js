import fs from "node:fs";

import tmp from "tmp";

import { answer } from "./_shared.js";

export default answer(() => {
  const [file, directory] = [tmp.fileSync({ postfix: ".txt" }), tmp.dirSync({ unsafeCleanup: true })];
  fs.writeSync(file.fd, "é");
  fs.copyFileSync(file.name, `${directory.name}/copy`);
  const content = fs.readFileSync(`${directory.name}/copy`, "utf8");
  for (const made of [file, directory]) made.removeCallback();
  return [content, fs.existsSync(file.name), fs.existsSync(directory.name)];
});
