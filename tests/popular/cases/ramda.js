import * as R from "ramda";

import { answer } from "./_shared.js";

export default answer(() => [R.pipe(R.filter((n) => n % 2), R.map(R.multiply(3)), R.sum)(R.range(1, 10)), R.over(R.lensPath(["a", 0]), R.toUpper, { a: ["é"] }), R.toString(R.uniq([{ a: 1 }, { a: 1 }]))]);
