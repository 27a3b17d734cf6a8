import { dump, load } from "js-yaml";

import { answer, thrown } from "./_shared.js";

export default answer(async () => [load("a: &x [1, 0x10, é]\nb: *x\nc: |\n  two\n  lines\n"), dump({ a: [{ b: null }], c: "true" }), await thrown(() => load("a: [1"))]);
