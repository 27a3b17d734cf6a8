import _ from "underscore";

import { answer } from "./_shared.js";

export default answer(() => [_.groupBy([1.3, 2.1, 2.4], Math.floor), _.template("<b><%- value %></b>")({ value: "<script>" }), _.chain([3, 1, 3]).uniq().sortBy().value(), _.isEqual({ a: [new Date(0)] }, { a: [new Date(0)] })]);
