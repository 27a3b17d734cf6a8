const _ = require("lodash");
const fp = require("lodash/fp");
const chunk = require("lodash/chunk");

module.exports = require("./_cases.cjs")({
  collections: () => _.chain(_.range(20)).groupBy((n) => n % 3).mapValues(_.sum).value(),
  objects: () => [_.merge({ a: { b: [1] } }, { a: { b: [0, 2] } }), _.isEqual(_.cloneDeep(new Map([[1, Buffer.from("a")]])), new Map([[1, Buffer.from("a")]]))],
  strings: () => [_.camelCase("Déjà vu_all-over"), _.template("<%- a %>!")({ a: "<b>" }), chunk("abcde", 2)],
  functional: () => fp.flow(fp.map(fp.add(1)), fp.sortBy(fp.multiply(-1)))([1, 3, 2]),
  debounce: () => new Promise((resolve) => _.debounce(resolve, 5)("late")),
});
