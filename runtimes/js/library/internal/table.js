// The text that `console.table` prints.
"use strict";

const { inspect } = require("./inspect.js");

/** @type {(value: unknown) => boolean} */
const isObject = (value) => Object(value) === value;

/** @param {any} value */
const cell = (value) => inspect(value, { depth: isObject(value) && !Array.isArray(value) && Object.keys(value).length > 2 ? -1 : 0, maxArrayLength: 3, breakLength: Infinity });

/** The heading, and then each row. @param {any} data @param {string[]} [wanted] @returns {string[][]} */
function rowsOf(data, wanted) {
  if (data instanceof Map) return [["(iteration index)", "Key", "Values"], ...[...data].map((entry, index) => [index, ...entry].map(cell))];
  if (data instanceof Set) return [["(iteration index)", "Values"], ...[...data].map((value, index) => [index, value].map(cell))];
  const values = Object.values(data);
  const columns = Object.keys(Object.fromEntries((wanted ?? values.filter(isObject).flatMap(Object.keys)).map((name) => [name, true])));
  const hasPlain = !wanted && !values.every(isObject);
  const rows = Object.entries(data).map(([index, /** @type {any} */ row]) => [
    index,
    ...columns.map((name) => (isObject(row) && Object.hasOwn(row, name) ? cell(row[name]) : "")),
    ...(hasPlain ? [isObject(row) ? "" : cell(row)] : []),
  ]);
  return [["(index)", ...columns, ...(hasPlain ? ["Values"] : [])], ...rows];
}

/** @param {object} data @param {string[]} [wanted] */
module.exports = function table(data, wanted) {
  const rows = rowsOf(data, wanted);
  const widths = rows[0].map((_, column) => rows.reduce((most, row) => Math.max(most, row[column].length), 0));
  const [heading, ...lines] = rows.map((row) => `│ ${row.map((text, column) => text.padEnd(widths[column])).join(" │ ")} │`);
  const rule = (/** @type {string} */ [left, middle, right]) => left + widths.map((width) => "─".repeat(width + 2)).join(middle) + right;
  return [rule("┌┬┐"), heading, rule("├┼┤"), ...lines, rule("└┴┘")].join("\n");
};
