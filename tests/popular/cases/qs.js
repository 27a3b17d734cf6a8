import qs from "qs";

import { answer } from "./_shared.js";

export default answer(() => [qs.parse("a[b][c]=%C3%A9&d[]=1&d[]=2&__proto__[x]=1"), qs.stringify({ a: ["b", "é"], c: { d: new Date(7) } }, { arrayFormat: "brackets" })]);
