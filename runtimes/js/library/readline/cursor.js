// The escape sequences that move a terminal's cursor and erase its text.
"use strict";

const CSI = "\x1b[";

module.exports = {
  /** @param {number} x @param {number} [y] */
  cursorTo: (x, y) => (typeof y === "number" ? `${CSI}${y + 1};${x + 1}H` : `${CSI}${x + 1}G`),
  /** @param {number} dx @param {number} dy */
  moveCursor: (dx, dy) => (dx ? `${CSI}${Math.abs(dx)}${dx < 0 ? "D" : "C"}` : "") + (dy ? `${CSI}${Math.abs(dy)}${dy < 0 ? "A" : "B"}` : ""),
  /** @param {number} direction */
  clearLine: (direction) => `${CSI}${direction < 0 ? 1 : direction > 0 ? 0 : 2}K`,
  clearScreenDown: () => `${CSI}0J`,
};
