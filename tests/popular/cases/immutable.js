import { fromJS, is, Map, Range, Set } from "immutable";

import { answer } from "./_shared.js";

export default answer(() => [fromJS({ a: { b: [1, 2] } }).updateIn(["a", "b"], (list) => list.push(3)), is(Map({ a: Set([1]) }), Map({ a: Set([1]) })), Range(1, Infinity).filter((n) => n % 7 === 0).take(3).toList()]);
