// Lays out a range of numbers as ICU does, in which the ends may share their unit and symbols.
"use strict";

const { surround, surroundWithSymbols } = require("./formatter.js");
const { textOf, tidyParts } = require("./patterns.js");
const { selectPluralRange } = require("./plurals.js");

/**
 * @typedef {import("./decimal.js").Decimal} Decimal
 * @typedef {import("./patterns.js").Part} Part
 */

const isSame = (/** @type {unknown} */ one, /** @type {unknown} */ other) => JSON.stringify(one) === JSON.stringify(other);

/** @type {(formatter: InstanceType<typeof import("./formatter.js").Formatter>, locale: string, start: Decimal, end: Decimal) => { parts: Part[], spans: Record<string, number[]> }} */
function layOut(formatter, locale, start, end) {
  const ends = [formatter.scale(start), formatter.scale(end)];
  const symbols = ends.map((scaled) => formatter.symbolsOf(scaled));
  const hasSameSymbols = isSame(symbols[0], symbols[1]);
  if (hasSameSymbols && isSame({ ...ends[0], value: 0 }, { ...ends[1], value: 0 })) return { parts: formatter.partsOf(ends[0], true), spans: {} };

  const symbolLength = [...textOf(surround([], symbols[0]))].length;
  // A single character, such as $, is repeated.
  const sharesSymbols = hasSameSymbols && symbolLength > 1;
  const [first, second] = ends.map((scaled, index) => {
    const number = formatter.numberOf(scaled);
    return sharesSymbols ? number : surroundWithSymbols(number, symbols[index]);
  });
  const [before, between, after] = formatter.rangePattern.split(/\{[01]\}/);
  const isSpaced = (!sharesSymbols && symbolLength > 0) || first.some((part) => part.type === "exponentSeparator");
  const separator = isSpaced ? between.replace(/^(?! )/, " ").replace(/(?<! )$/, " ") : between;
  const literal = (/** @type {string} */ value) => (value ? [{ type: "literal", value }] : []);
  const range = [...literal(before), ...first, ...literal(separator), ...second, ...literal(after)];
  const name = formatter.nameOf(() => selectPluralRange(locale, formatter.pluralOf(ends[0]), formatter.pluralOf(ends[1])));
  // ICU leaves the space after a shared currency out of these places.
  const startAt = textOf([...name.prefix, ...(sharesSymbols ? symbols[0].prefix : [])]).length + before.length;
  const endAt = startAt + textOf(first).length + separator.length;
  const spans = { startRange: [startAt, endAt - separator.length], endRange: [endAt, endAt + textOf(second).length] };
  return { parts: surround(sharesSymbols ? surroundWithSymbols(range, symbols[0]) : range, name), spans };
}

/** @param {Parameters<typeof layOut>} values */
function rangeParts(...values) {
  const { parts, spans } = layOut(...values);
  let end = 0;
  return tidyParts(parts).map((part) => {
    const start = end;
    end += part.value.length;
    return { ...part, source: Object.keys(spans).find((source) => spans[source][0] <= start && end <= spans[source][1]) ?? "shared" };
  });
}

module.exports = { rangeParts };
