// A locale's signs and patterns for the numbering systems that it does not use by itself, which only CLDR's XML has.

const FOLDER = "cldr/3rdparty/cldr/common/main";
const INHERITED = "↑↑↑";
const ELEMENT = /<(symbols|(?:decimal|percent|currency)Formats) numberSystem="(\w+)">(.*?)<\/\1>/gs;
/** An element without alternatives, in a draft that ICU accepts. */
const VALUE = /<(\w+)(?: draft="contributed")?>([^<]+)<\/\1>/g;
const PATTERN = /<(decimal|percent|currency)Format(?: type="(\w+)")?>\s*<pattern(?: draft="contributed")?>([^<]+)/g;

/** @typedef {Record<string, { symbols: Record<string, string>, patterns: Record<string, string> }>} Systems */

/** @type {Map<string | undefined, Systems>} */
const known = new Map();

/**
 * Holds only what the locale or its ancestors state. The rest is as for Latin digits.
 * @type {(cldr: import("./source.mjs").Source, locale: string | undefined) => Systems}
 */
export function otherSystems(cldr, locale) {
  if (locale === "und") locale = undefined;
  const cached = known.get(locale);
  if (cached) return cached;
  const systems = locale ? structuredClone(otherSystems(cldr, cldr.parentOf(locale))) : {};
  for (const [, element, name, xml] of cldr.text(`${FOLDER}/${locale?.replaceAll("-", "_") ?? "root"}.xml`).matchAll(ELEMENT)) {
    const { symbols, patterns } = (systems[name] ??= { symbols: {}, patterns: {} });
    if (element === "symbols") for (const [, symbol, value] of xml.matchAll(VALUE)) if (value !== INHERITED) symbols[symbol] = value;
    for (const [, kind, type, pattern] of xml.matchAll(PATTERN)) if (pattern !== INHERITED) patterns[type ?? kind] = pattern;
  }
  known.set(locale, systems);
  return systems;
}

/**
 * Keeps the values for Latin digits, and of each other system what differs from them.
 * @param {Record<string, Record<string, unknown>>} bySystem
 */
export function beyondLatin(bySystem) {
  const isOwn = (/** @type {[string, unknown]} */ [key, value]) => value !== undefined && ![JSON.stringify(bySystem.latn[key]), "{}"].includes(JSON.stringify(value));
  const differences = Object.entries(bySystem).map(([system, values]) => /** @type {const} */ ([system, Object.entries(values).filter(isOwn)]));
  return { ...Object.fromEntries(differences.filter(([, values]) => values.length > 0).map(([system, values]) => [system, Object.fromEntries(values)])), latn: bySystem.latn };
}
