import YAML from "yaml";

import { answer } from "./_shared.js";

export default answer(() => {
  const document = YAML.parseDocument("# Kept\na: [1, é]\nb: !!binary aGk=\n");
  document.setIn(["c", "d"], "two\nlines");
  return [document.toJS(), String(document), YAML.parseDocument("a: [1").errors.map(({ code }) => code)];
});
