import _ from "lodash";

import { answer } from "./_shared.js";

export default answer(() => [
  _.chain([{ n: "b", age: 40 }, { n: "a", age: 36 }, { n: "c", age: 36 }]).sortBy("n").groupBy("age").value(),
  _.merge({ a: [{ b: 2 }] }, { a: [{ c: 3 }] }),
  _.template("hello <%- user %>!")({ user: "<fred>" }),
  _.kebabCase("déjà Vu2"),
  _.isEqual(_.cloneDeep(new Map([[1, Buffer.from("a")]])), new Map([[1, Buffer.from("a")]])),
]);
