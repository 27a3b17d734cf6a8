import JSON5 from "json5";

import { answer, thrown } from "./_shared.js";

export default answer(async () => [JSON5.parse("{ // A comment\n é: 'a', hex: 0xff, half: .5, list: [1,], }"), JSON5.stringify({ a: Infinity, "b-c": "'" }), await thrown(() => JSON5.parse("{a"))]);
