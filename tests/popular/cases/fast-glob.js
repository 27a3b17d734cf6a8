import fg from "fast-glob";

import { answer, scratch } from "./_shared.js";

export default answer(async () => {
  const cwd = scratch({ ".editorconfig": "", "a/index.js": "abc", "a/b/index.js": "" });
  return [(await fg([".editorconfig", "**/index.js"], { cwd, dot: true })).sort(), fg.sync("a/*.js", { cwd, stats: true }).map(({ path, stats }) => [path, stats.size])];
});
