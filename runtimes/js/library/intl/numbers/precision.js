// The options that say how many digits a number shows, and the rounding that follows from them.
"use strict";

const { numberInRange, stringOption } = require("../options.js");
const { round } = require("./decimal.js");

const INCREMENTS = [1, 2, 5, 10, 20, 25, 50, 100, 200, 250, 500, 1000, 2000, 2500, 5000];
const MODES = ["ceil", "floor", "expand", "trunc", "halfCeil", "halfFloor", "halfExpand", "halfTrunc", "halfEven"];

/**
 * Each part is as `resolvedOptions` gives it. One of `fraction` and `significant` may be missing.
 * @typedef {object} Precision
 * @property {number} minimumIntegerDigits
 * @property {{ minimumFractionDigits: number, maximumFractionDigits: number }} [fraction]
 * @property {{ minimumSignificantDigits: number, maximumSignificantDigits: number }} [significant]
 * @property {{ roundingIncrement: number, roundingMode: string, roundingPriority: string, trailingZeroDisplay: string }} rounding
 * @typedef {import("./decimal.js").Decimal} Decimal
 */

/** @type {(least: unknown, most: unknown, leastDefault: number, mostDefault: number) => NonNullable<Precision["fraction"]>} */
function fractionDigits(least, most, leastDefault, mostDefault) {
  const minimum = numberInRange(least, "minimumFractionDigits", 0, 100, undefined);
  const maximumFractionDigits = numberInRange(most, "maximumFractionDigits", 0, 100, Math.max(mostDefault, minimum ?? 0));
  const minimumFractionDigits = minimum ?? Math.min(leastDefault, maximumFractionDigits);
  if (minimumFractionDigits > maximumFractionDigits) throw new RangeError("maximumFractionDigits value is out of range.");
  return { minimumFractionDigits, maximumFractionDigits };
}

/** @type {(least: unknown, most: unknown) => NonNullable<Precision["significant"]>} */
function significantDigits(least, most) {
  const minimumSignificantDigits = numberInRange(least, "minimumSignificantDigits", 1, 21, 1);
  return { minimumSignificantDigits, maximumSignificantDigits: numberInRange(most, "maximumSignificantDigits", minimumSignificantDigits, 21, 21) };
}

/**
 * ECMA-402's SetNumberFormatDigitOptions.
 * @type {(options: any, leastDefault: number, mostDefault: number, isCompact: boolean, owner: string) => Precision}
 */
function readPrecision(options, leastDefault, mostDefault, isCompact, owner) {
  const minimumIntegerDigits = numberInRange(options.minimumIntegerDigits, "minimumIntegerDigits", 1, 21, 1);
  const { minimumFractionDigits, maximumFractionDigits, minimumSignificantDigits, maximumSignificantDigits } = options;
  const roundingIncrement = numberInRange(options.roundingIncrement, "roundingIncrement", 1, 5000, 1);
  if (!INCREMENTS.includes(roundingIncrement)) throw new RangeError("roundingIncrement value is out of range.");
  const rounding = {
    roundingIncrement,
    roundingMode: stringOption(options, "roundingMode", MODES, "halfExpand", owner),
    roundingPriority: stringOption(options, "roundingPriority", ["auto", "morePrecision", "lessPrecision"], "auto", owner),
    trailingZeroDisplay: stringOption(options, "trailingZeroDisplay", ["auto", "stripIfInteger"], "auto", owner),
  };
  const hasSignificant = minimumSignificantDigits !== undefined || maximumSignificantDigits !== undefined;
  const hasFraction = minimumFractionDigits !== undefined || maximumFractionDigits !== undefined;
  const hasPriority = rounding.roundingPriority !== "auto";
  /** @type {Precision} */
  const precision = { minimumIntegerDigits, rounding };
  if (isCompact && !hasPriority && !hasSignificant && !hasFraction) {
    Object.assign(precision, { fraction: fractionDigits(0, 0, 0, 0), significant: significantDigits(1, 2) });
    rounding.roundingPriority = "morePrecision";
  } else {
    if (hasPriority || hasSignificant) precision.significant = significantDigits(minimumSignificantDigits, maximumSignificantDigits);
    if (hasPriority || !hasSignificant) precision.fraction = fractionDigits(minimumFractionDigits, maximumFractionDigits, leastDefault, mostDefault);
  }
  if (roundingIncrement === 1) return precision;
  if (precision.significant) throw new TypeError("RoundingType is not fractionDigits");
  if (precision.fraction?.minimumFractionDigits !== precision.fraction?.maximumFractionDigits) throw new RangeError("maximumFractionDigits value is out of range.");
  return precision;
}

/**
 * Returns the rounded number, and the least number of fraction digits that it shows.
 * @type {(decimal: Decimal, precision: Precision) => { decimal: Decimal, fractionDigits: number }}
 */
function applyPrecision(decimal, { fraction, significant, rounding }) {
  const byFraction = -(fraction?.maximumFractionDigits ?? 0);
  const bySignificant = decimal.point - (significant?.maximumSignificantDigits ?? 0);
  let isSignificant = !fraction;
  let magnitude = isSignificant ? bySignificant : byFraction;
  const isMore = rounding.roundingPriority === "morePrecision";
  if (fraction && significant) magnitude = isMore ? Math.min(byFraction, bySignificant) : Math.max(byFraction, bySignificant);
  const rounded = round(decimal, magnitude, rounding.roundingMode, rounding.roundingIncrement);
  if (fraction && significant) {
    // A carry, as from 9.99 to 10.0, moves the last significant digit.
    const carry = rounded.digits !== "" && rounded.point !== decimal.point && byFraction === bySignificant ? 1 : 0;
    isSignificant = bySignificant + carry <= byFraction === isMore;
  }
  if (rounding.trailingZeroDisplay === "stripIfInteger" && rounded.digits.length <= rounded.point) return { decimal: rounded, fractionDigits: 0 };
  const fractionDigits = isSignificant ? Math.max((significant?.minimumSignificantDigits ?? 0) - rounded.point, 0) : (fraction?.minimumFractionDigits ?? 0);
  return { decimal: rounded, fractionDigits };
}

/**
 * Node reports no priority beside `stripIfInteger`, although it heeds one.
 * @param {Precision} precision
 */
const resolvedRounding = ({ rounding }) => (rounding.trailingZeroDisplay === "auto" ? rounding : { ...rounding, roundingPriority: "auto" });

module.exports = { applyPrecision, readPrecision, resolvedRounding };
