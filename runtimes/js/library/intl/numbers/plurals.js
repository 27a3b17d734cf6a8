// Chooses the plural category of a number by CLDR's rules.
"use strict";

const { sharedData } = require("../data.js");
const { lookUp } = require("../locales.js");
const { fractionOf, integerOf, shift } = require("./decimal.js");

/** ICU's operands hold no more digits than this. */
const MOST_DIGITS = 18;

/** @typedef {(operands: Record<string, number>) => boolean} Condition */

/** @type {(section: string, locale: string) => any} */
function rulesOf(section, locale) {
  const { languages, sets } = sharedData(section);
  return sets[languages[lookUp(locale, (tag) => Object.hasOwn(languages, tag)) ?? ""]];
}

/**
 * Compiles a relation such as `i % 100 != 12..14,20`.
 * @type {(relation: string) => Condition}
 */
function compileRelation(relation) {
  const words = relation.split(" ");
  const modulus = words[1] === "%" ? Number(words[2]) : Infinity;
  const ranges = words[words.length - 1].split(",").map((range) => range.split("..").map(Number));
  const isNegated = words.includes("!=");
  return (operands) => {
    const value = operands[words[0]] % modulus;
    return (Number.isInteger(value) && ranges.some(([low, high = low]) => value >= low && value <= high)) !== isNegated;
  };
}

/** @type {(rule: string) => Condition} */
function compileRule(rule) {
  const alternatives = rule.split(" or ").map((alternative) => alternative.split(" and ").map(compileRelation));
  return (operands) => alternatives.some((relations) => relations.every((holds) => holds(operands)));
}

/** @type {WeakMap<object, [category: string, holds: Condition][]>} */
const compiled = new WeakMap();

/** @type {(locale: string, type: string) => [category: string, holds: Condition][]} */
function pluralRules(locale, type) {
  /** @type {[string, string][]} */
  const rules = rulesOf(`plurals-${type}`, locale) ?? [];
  if (!compiled.has(rules)) compiled.set(rules, rules.map(([category, rule]) => [category, compileRule(rule)]));
  return compiled.get(rules) ?? [];
}

/**
 * @param {ReturnType<typeof pluralRules>} rules
 * @param {import("./decimal.js").Decimal} decimal as it is shown
 * @param {number} fractionDigits the least that are shown
 * @param {number} exponent the power of ten that the notation adds
 */
function selectPlural(rules, decimal, fractionDigits, exponent = 0) {
  if (decimal.special || rules.length === 0) return "other";
  const whole = shift(decimal, exponent);
  const [integer, fraction, trimmed] = [integerOf(whole), fractionOf(whole, Math.max(fractionDigits - exponent, 0)), fractionOf(whole, 0)];
  const operands = {
    n: Number(`0${integer}.${trimmed}`),
    i: Number(integer.slice(-MOST_DIGITS)),
    v: fraction.length,
    f: Number(fraction.slice(0, MOST_DIGITS)),
    t: Number(trimmed.slice(0, MOST_DIGITS)),
    e: exponent,
  };
  return rules.find(([, holds]) => holds(operands))?.[0] ?? "other";
}

/** @type {(locale: string, start: string, end: string) => string} */
const selectPluralRange = (locale, start, end) => rulesOf("plural-ranges", locale.split("-")[0])?.[`${start}-end-${end}`] ?? "other";

module.exports = { pluralRules, selectPlural, selectPluralRange };
