// Exact decimal numbers. Intl rounds a number's shortest decimal form, so 1.005 becomes 1.01, where `toFixed` gives 1.00.
"use strict";

/**
 * The magnitude is 0.`digits` times ten to the power of `point`, and `digits` has no zero at either end. `special` marks NaN and
 * the infinities.
 * @typedef {{ isNegative: boolean, digits: string, point: number, special?: "nan" | "infinity" }} Decimal
 */

const SAFE_DIGITS = 15;

/** @type {(isNegative: boolean, digits: string, point: number) => Decimal} */
function normalize(isNegative, digits, point) {
  let start = 0;
  let end = digits.length;
  while (digits[start] === "0") start++;
  while (end > start && digits[end - 1] === "0") end--;
  return { isNegative, digits: digits.slice(start, end), point: start === end ? 1 : point - start };
}

/** @type {(isNegative: boolean, text: string) => Decimal} */
function parse(isNegative, text) {
  const mark = text.indexOf("e");
  const mantissa = mark < 0 ? text : text.slice(0, mark);
  const exponent = mark < 0 ? 0 : Number(text.slice(mark + 1));
  const dot = mantissa.indexOf(".");
  return dot < 0 ? normalize(isNegative, mantissa, mantissa.length + exponent) : normalize(isNegative, mantissa.slice(0, dot) + mantissa.slice(dot + 1), dot + exponent);
}

/** @type {(number: number) => Decimal} */
function fromNumber(number) {
  const isNegative = number < 0 || 1 / number < 0;
  if (Number.isFinite(number)) return parse(isNegative, `${isNegative ? -number : number}`);
  return { isNegative, digits: "", point: 1, special: Number.isNaN(number) ? "nan" : "infinity" };
}

/** @type {(value: any) => unknown} */
function toPrimitive(value) {
  const exotic = value[Symbol.toPrimitive];
  return exotic === undefined || exotic === null ? Date.prototype[Symbol.toPrimitive].call(value, "number") : exotic.call(value, "number");
}

/**
 * ECMA-402's ToIntlMathematicalValue, which keeps every digit of a BigInt or a string.
 * @type {(value: any) => Decimal}
 */
function toDecimal(value) {
  if (typeof value === "number") return fromNumber(value);
  if (Object(value) === value) value = toPrimitive(value);
  if (typeof value === "bigint") return parse(value < 0n, `${value < 0n ? -value : value}`);
  const number = +value;
  if (typeof value !== "string" || !Number.isFinite(number)) return fromNumber(number);
  const text = value.trim().toLowerCase();
  return /^0[box]/.test(text) ? toDecimal(BigInt(text)) : parse(text[0] === "-", text.replace(/^[+-]/, ""));
}

/** @type {(decimal: Decimal, places: number) => Decimal} */
const shift = (decimal, places) => (places === 0 || decimal.digits === "" ? decimal : { isNegative: decimal.isNegative, digits: decimal.digits, point: decimal.point + places });

/**
 * Whether a magnitude between two multiples goes to the greater.
 * @param {string} mode
 * @param {boolean} isNegative
 * @param {number} side below zero if the magnitude is nearer to the lesser multiple, and zero for a tie
 * @param {boolean} isOdd of the lesser multiple
 */
function roundsUp(mode, isNegative, side, isOdd) {
  if (side !== 0 && mode.startsWith("half")) return side > 0;
  if (mode === "halfExpand" || mode === "expand") return true;
  if (mode === "halfCeil" || mode === "ceil") return !isNegative;
  if (mode === "halfFloor" || mode === "floor") return isNegative;
  return mode === "halfEven" && isOdd;
}

/**
 * Rounds to a multiple of `increment` times ten to the power of `magnitude`.
 * @type {(decimal: Decimal, magnitude: number, mode: string, increment?: number) => Decimal}
 */
function round(decimal, magnitude, mode, increment = 1) {
  const { isNegative, digits, point } = decimal;
  const kept = point - magnitude;
  if (digits === "" || (increment === 1 && kept >= digits.length)) return decimal;
  const units = kept > 0 ? digits.slice(0, kept).padEnd(kept, "0") : "0";
  // Of the digits that go, only their side of a half matters.
  const dropped = kept >= digits.length ? 0 : kept < 0 || digits[kept] < "5" ? 0.25 : digits.slice(kept) === "5" ? 0.5 : 0.75;
  // Twice any increment divides 100,000, so the last digits tell the remainder, and whether the multiple is odd.
  const last = +units.slice(-5);
  const rest = last % increment;
  const isUp = rest + dropped > 0 && roundsUp(mode, isNegative, rest + dropped - increment / 2, last % (2 * increment) >= increment);
  const change = isUp ? increment - rest : -rest;
  const result = `${units.length <= SAFE_DIGITS ? +units + change : BigInt(units) + BigInt(change)}`;
  return normalize(isNegative, result, result.length + magnitude);
}

/** The digits before the point, which are none for a fraction. @param {Decimal} decimal */
const integerOf = ({ digits, point }) => (point > 0 && digits !== "" ? digits.slice(0, point).padEnd(point, "0") : "");

/** @type {(decimal: Decimal, leastDigits: number) => string} */
const fractionOf = ({ digits, point }, leastDigits) => (point < 0 ? "0".repeat(-point) + digits : digits.slice(point)).padEnd(leastDigits, "0");

module.exports = { fractionOf, integerOf, round, shift, toDecimal };
