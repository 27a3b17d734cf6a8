import queryString from "query-string";

import { answer } from "./_shared.js";

export default answer(() => [queryString.parse("?b=1&a=%C3%A9&a=%E0", { parseNumbers: true }), queryString.stringifyUrl({ url: "https://example.com/?x=1", query: { list: [1, "é"] } }, { arrayFormat: "bracket" })]);
