// The patterns that name a unit or a currency in full, by plural category.
"use strict";

const { localeData, sharedData } = require("../data.js");

/** @param {string} unit */
function isUnit(unit) {
  const names = unit.split("-per-");
  return names.length <= 2 && names.every((name) => sharedData("unit-names").includes(name));
}

/** @type {(locale: string, unit: string, width: string) => (category: string) => string} */
function unitPatterns(locale, unit, width) {
  const { per, units } = localeData(`units-${width}`, locale);
  if (units[unit]) return (category) => units[unit][category] ?? units[unit].other;
  const [numerator, denominator] = unit.split("-per-").map((name) => units[name]);
  const quotient = denominator.per ?? per.replace("{1}", (denominator.one ?? denominator.other).replace("{0}", "").trim());
  return (category) => quotient.replace("{0}", numerator[category] ?? numerator.other);
}

/** @type {(locale: string, currency: string) => (category: string) => string} */
function currencyPatterns(locale, currency) {
  const patterns = localeData("number-patterns", locale).latn.currencyName;
  const names = localeData("currency-names", locale)[currency] ?? {};
  return (category) => (patterns[category] ?? patterns.other).replace("{1}", () => names[category] ?? names.other ?? names.name ?? currency);
}

module.exports = { currencyPatterns, isUnit, unitPatterns };
