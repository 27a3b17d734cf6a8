import { globby } from "globby";

import { answer, scratch } from "./_shared.js";

export default answer(async () => {
  const cwd = scratch({ ".gitignore": "built\n", cake: "", unicorn: "", "built/a": "", "src/b": "" });
  return (await globby(["**", "!cake"], { cwd, gitignore: true })).sort();
});
