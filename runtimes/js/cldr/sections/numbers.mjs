// The patterns of numbers, the names of currencies and units, and plural rules.

import { beyondLatin, otherSystems } from "../other-systems.mjs";

/** The units that ECMA-402 allows, and the quotients of them that have names of their own. */
const UNITS = `acre bit byte celsius centimeter day degree fahrenheit fluid-ounce foot gallon gigabit gigabyte gram hectare hour inch kilobit
  kilobyte kilogram kilometer liter megabit megabyte meter microsecond mile mile-scandinavian milliliter millimeter millisecond minute month
  nanosecond ounce percent petabyte pound second stone terabit terabyte week yard year`.split(/\s+/);
const QUOTIENTS = ["kilometer-per-hour", "liter-per-kilometer", "meter-per-second", "mile-per-gallon", "mile-per-hour"];

/** @typedef {import("../source.mjs").Source} Source */

/**
 * The members whose names start with `prefix`, without it and without CLDR's alternatives.
 * @param {Record<string, any> | undefined} record
 * @param {string} prefix
 */
export const membersAfter = (record, prefix) =>
  Object.fromEntries(Object.keys(record ?? {}).filter((key) => key.startsWith(prefix) && !key.includes("-alt-")).map((key) => [key.slice(prefix.length), record?.[key]]));

/**
 * Leaves out the plural forms that are the same as `other`.
 * @param {Record<string, string>} forms
 */
export const distinctForms = (forms) => Object.fromEntries(Object.entries(forms).filter(([count, form]) => count === "other" || form !== forms.other));

/**
 * Patterns by the power of ten that they start at, and then by plural form.
 * @param {Record<string, string> | undefined} patterns
 */
function byMagnitude(patterns) {
  const sizes = new Set(Object.keys(patterns ?? {}).map((key) => key.split("-")[0]));
  return Object.fromEntries([...sizes].map((size) => [size.length - 1, distinctForms(membersAfter(patterns, `${size}-count-`))]));
}

/**
 * @param {Source} cldr
 * @param {string} locale
 * @param {(formats: (kind: string) => any, numbers: any) => Record<string, unknown>} extract
 */
function bySystem(cldr, locale, extract) {
  const { numbers } = cldr.main("numbers", locale, "numbers");
  const systems = Object.keys(membersAfter(numbers, "symbols-numberSystem-"));
  return Object.fromEntries(systems.map((system) => [system, extract((kind) => numbers[`${kind}-numberSystem-${system}`] ?? numbers[`${kind}-numberSystem-latn`], numbers)]));
}

/** @type {(cldr: Source, locale: string) => Record<string, any>} */
const currenciesOf = (cldr, locale) => cldr.main("numbers", locale, "currencies").numbers.currencies;

/** @type {(cldr: Source, locale: string, extract: (code: string, currency: any) => object) => object} */
function byCurrency(cldr, locale, extract) {
  const entries = Object.entries(currenciesOf(cldr, locale)).map(([code, currency]) => [code, extract(code, currency)]);
  return Object.fromEntries(entries.filter(([, value]) => JSON.stringify(value) !== "{}"));
}

/**
 * A currency's own pattern and separators. ICU fills in those that are missing from the locale that states the others.
 * @type {(cldr: Source, locale: string, code: string) => object}
 */
function ownFormat(cldr, locale, code) {
  const stated = (/** @type {string} */ tag) => ["pattern", "decimal", "group"].map((key) => currenciesOf(cldr, tag)[code]?.[key]);
  const [[pattern, decimal, group], parent] = [stated(locale), cldr.parentOf(locale)];
  if (parent && stated(parent).join() === stated(locale).join()) return ownFormat(cldr, parent, code);
  const { "symbols-numberSystem-latn": symbols, "currencyFormats-numberSystem-latn": formats } = cldr.main("numbers", locale, "numbers").numbers;
  return { pattern: pattern ?? formats.standard, decimal: decimal ?? symbols.decimal, group: group ?? symbols.group };
}

/** @type {(cldr: Source, locale: string) => object} */
function currencySymbols(cldr, locale) {
  /** @type {Record<string, any>} */
  const currencies = byCurrency(cldr, locale, (code, { symbol, "symbol-alt-narrow": narrow, pattern, decimal, group }) => ({
    symbol: symbol === code ? undefined : symbol,
    narrow,
    format: (pattern ?? decimal ?? group) && ownFormat(cldr, locale, code),
  }));
  const local = Object.entries(cldr.supplemental("currencyData").currencyData.region).map(([region, uses]) => [region, legalTenders(uses)[0]]);
  // ICU lends the format of a region's own currency to the others.
  return { currencies, lenders: Object.fromEntries(local.filter(([, code]) => currencies[code]?.format)) };
}

/** @param {Record<string, any>[]} uses the currencies that a region has ever had */
export const legalTenders = (uses) => uses.flatMap((use) => Object.keys(use).filter((code) => !use[code]["_to"] && use[code]["_tender"] !== "false"));

/** @type {(width: string) => import("../pack.mjs").Section} */
const unitsOfWidth = (width) => ({
  name: `units-${width}`,
  perLocale(cldr, locale) {
    const all = cldr.main("units", locale, "units").units[width];
    const named = Object.entries(all).map(([key, unit]) => [key.replace(/^\w+-/, ""), unit]).filter(([name]) => UNITS.includes(name) || QUOTIENTS.includes(name));
    const units = named.map(([name, unit]) => [name, { ...distinctForms(membersAfter(unit, "unitPattern-count-")), per: unit.perUnitPattern }]);
    return { per: all.per.compoundUnitPattern, units: Object.fromEntries(units) };
  },
});

/**
 * Many languages share their rules, so each set is there once.
 * @param {Record<string, Record<string, string>>} languages
 * @param {(rules: Record<string, string>) => unknown} extract
 */
function sharedRules(languages, extract) {
  const texts = Object.entries(languages).map(([language, rules]) => [language, JSON.stringify(extract(rules))]);
  const sets = [...new Set(texts.map(([, text]) => text))];
  return { languages: Object.fromEntries(texts.map(([language, text]) => [language, sets.indexOf(text)])), sets: sets.map((text) => JSON.parse(text)) };
}

/** @param {Record<string, string>} rules */
const withoutSamples = (rules) => Object.entries(membersAfter(rules, "pluralRule-count-")).map(([category, rule]) => [category, rule.split("@")[0].trim()]).filter(([, rule]) => rule);

/** @type {import("../pack.mjs").Section[]} */
export default [
  {
    name: "number-patterns",
    perLocale(cldr, locale) {
      const others = Object.entries(otherSystems(cldr, locale)).map(([system, { patterns }]) => [system, { accounting: system === "arab" ? patterns.standard : undefined, ...patterns }]);
      const own = bySystem(cldr, locale, (formats, numbers) => ({
        decimal: formats("decimalFormats").standard,
        percent: formats("percentFormats").standard,
        standard: formats("currencyFormats").standard,
        accounting: formats("currencyFormats").accounting,
        currencyName: distinctForms(membersAfter(formats("currencyFormats"), "unitPattern-count-")),
        range: formats("miscPatterns").range,
        minimumGrouping: Number(numbers.minimumGroupingDigits),
      }));
      return beyondLatin({ ...Object.fromEntries(others), ...own });
    },
  },
  {
    name: "compact-patterns",
    perLocale: (cldr, locale) =>
      beyondLatin(bySystem(cldr, locale, (formats) => ({
        short: byMagnitude(formats("decimalFormats").short?.decimalFormat),
        long: byMagnitude(formats("decimalFormats").long?.decimalFormat),
        currency: byMagnitude(formats("currencyFormats").short?.standard),
      }))),
  },
  { name: "currency-symbols", perLocale: currencySymbols },
  {
    name: "currency-names",
    perLocale: (cldr, locale) => byCurrency(cldr, locale, (code, currency) => ({ name: currency.displayName ?? (currency.symbol && code), ...distinctForms(membersAfter(currency, "displayName-count-")) })),
  },
  {
    name: "currency-digits",
    shared: (cldr) => Object.fromEntries(Object.entries(cldr.supplemental("currencyData").currencyData.fractions).map(([code, fraction]) => [code, Number(fraction["_digits"])])),
  },
  { name: "unit-names", shared: () => UNITS },
  ...["long", "short", "narrow"].map(unitsOfWidth),
  { name: "plurals-cardinal", shared: (cldr) => sharedRules(cldr.supplemental("plurals")["plurals-type-cardinal"], withoutSamples) },
  { name: "plurals-ordinal", shared: (cldr) => sharedRules(cldr.supplemental("ordinals")["plurals-type-ordinal"], withoutSamples) },
  { name: "plural-ranges", shared: (cldr) => sharedRules(cldr.supplemental("pluralRanges").plurals, (rules) => membersAfter(rules, "pluralRange-start-")) },
];
