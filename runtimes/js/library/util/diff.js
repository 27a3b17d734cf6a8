// The fewest deletions and insertions that turn one list into another, by Myers's algorithm.
"use strict";

/** The search needs memory for the square of the number of edits. Past this many, the whole list counts as replaced. */
const MOST_EDITS = 2000;

/**
 * Marks each item with 0 if it is in both lists, 1 if it is only in the first, and -1 if it is only in the second.
 * @param {ArrayLike<string>} first
 * @param {ArrayLike<string>} second
 * @param {(one: string, other: string) => boolean} same
 * @returns {[number, string][]}
 */
module.exports = function diff(first, second, same = Object.is) {
  /** For each count of edits, how far into the first list it gets with each number of deletions. @type {Int32Array[]} */
  const reaches = [];
  /** @type {(edits: number, deletions: number) => boolean} */
  const endsWithInsertion = (edits, deletions) => deletions === 0 || (deletions < edits && reaches[edits - 1][deletions - 1] < reaches[edits - 1][deletions]);
  /** @type {(edits: number, deletions: number) => number} */
  const startOf = (edits, deletions) => (edits === 0 ? 0 : endsWithInsertion(edits, deletions) ? reaches[edits - 1][deletions] : reaches[edits - 1][deletions - 1] + 1);

  /** @param {number} edits @param {number} deletions */
  function retrace(edits, deletions) {
    /** @type {[number, string][]} */
    const marked = [];
    for (; edits >= 0; edits--) {
      const start = startOf(edits, deletions);
      for (let at = reaches[edits][deletions] - 1; at >= start; at--) marked.push([0, first[at].length < second[at + edits - 2 * deletions].length ? second[at + edits - 2 * deletions] : first[at]]);
      if (edits > 0) marked.push(endsWithInsertion(edits, deletions) ? [-1, second[start + edits - 2 * deletions - 1]] : (deletions--, [1, first[start - 1]]));
    }
    return marked.toReversed();
  }

  for (let edits = 0; edits <= MOST_EDITS; edits++) {
    reaches.push(new Int32Array(edits + 1));
    for (let deletions = 0; deletions <= edits; deletions++) {
      const shift = edits - 2 * deletions;
      let at = startOf(edits, deletions);
      while (at < first.length && at + shift < second.length && same(first[at], second[at + shift])) at++;
      reaches[edits][deletions] = at;
      if (at >= first.length && at + shift >= second.length) return retrace(edits, deletions);
    }
  }
  return [first, second].flatMap((list, side) => Array.from(list, (item) => /** @type {[number, string]} */ ([side ? -1 : 1, item])));
};
