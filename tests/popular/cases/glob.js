import { glob, globSync } from "glob";

import { answer, scratch } from "./_shared.js";

export default answer(async () => {
  const cwd = scratch({ "a.js": "", "b/c.js": "", "b/d.txt": "", "node_modules/e.js": "" });
  return [(await glob("**/*.js", { cwd, ignore: "node_modules/**" })).sort(), globSync("b/*.{js,txt}", { cwd }).sort()];
});
