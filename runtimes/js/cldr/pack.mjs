// Usage: node pack.mjs NODE_MODULES OUT_FILE [SECTION…]
// Packs what sections/ takes from CLDR into the one file that library/intl/data.js reads.
//
// A place is an offset and a length, and the file starts with the place of its directory. Places in binary are two 32-bit
// little-endian numbers. An entry is JSON under raw deflate: `[value]`, or `[changes, place]` for changes to another entry. The
// directory is an entry that lists the locales, and gives the place of each shared section and the offset of each other section's
// table, which has a place for each locale.

import { readdirSync, writeFileSync } from "node:fs";
import { deflateRawSync } from "node:zlib";

import { Source } from "./source.mjs";

/**
 * A file of sections/ exports one section, or an array of them, as its default. A locale's value may not hold `null` as a member
 * of an object, and the order of its members is not kept.
 * @typedef {{ name: string, perLocale?: (cldr: Source, locale: string) => unknown, shared?: (cldr: Source) => unknown }} Section
 * @typedef {[offset: number, length: number]} Place
 */

const PLACE_BYTES = 8;
const [modules, outFile, ...wanted] = process.argv.slice(2);
const cldr = new Source(modules);

const folder = new URL("sections/", import.meta.url);
const files = await Promise.all(readdirSync(folder).sort().map((file) => import(new URL(file, folder).href)));
/** @type {Section[]} */
const sections = files.flatMap((file) => file.default).filter(({ name }) => wanted.length === 0 || wanted.includes(name));

/** @type {Buffer[]} */
const chunks = [];
let size = PLACE_BYTES;
/** @type {Map<string, Place>} */
const entries = new Map();

/** @type {(bytes: Buffer) => Place} */
function append(bytes) {
  chunks.push(bytes);
  size += bytes.length;
  return [size - bytes.length, bytes.length];
}

/** @type {(...entry: unknown[]) => Place} */
function store(...entry) {
  const text = JSON.stringify(entry);
  const place = entries.get(text) ?? append(deflateRawSync(text, { level: 9 }));
  entries.set(text, place);
  return place;
}

/** @param {Place[]} places */
function encodePlaces(places) {
  const bytes = Buffer.alloc(places.length * PLACE_BYTES);
  places.flat().forEach((number, index) => bytes.writeUInt32LE(number, index * 4));
  return bytes;
}

const isRecord = (/** @type {unknown} */ value) => typeof value === "object" && value !== null && !Array.isArray(value);

/**
 * Returns the changes that make `value` from `base`, if there are any. A member that is `null` is removed.
 * @type {(base: any, value: any) => unknown}
 */
function difference(base, value) {
  if (!isRecord(base) || !isRecord(value)) return JSON.stringify(base) === JSON.stringify(value) ? undefined : (value ?? null);
  const keys = [...Object.keys(value), ...Object.keys(base).filter((key) => !Object.hasOwn(value, key))];
  const changes = keys.filter((key) => base[key] !== value[key]).map((key) => [key, difference(base[key], value[key])]).filter(([, change]) => change !== undefined);
  return changes.length > 0 ? Object.fromEntries(changes) : undefined;
}

const locales = cldr.availableLocales();
const localized = sections.filter((section) => section.perLocale);
/** @type {Map<string, Place[]>} */
const places = new Map();

/**
 * Stores each section of a locale, and then of the locales that inherit from it.
 * @param {string} locale
 * @param {{ value: unknown, place: Place }[]} [parent]
 */
function storeFamily(locale, parent) {
  const stored = localized.map((section, index) => {
    const value = section.perLocale?.(cldr, locale);
    if (!parent) return { value, place: store(value) };
    const changes = difference(parent[index].value, value);
    return { value, place: changes === undefined ? parent[index].place : store(changes, parent[index].place) };
  });
  cldr.forgetLocales();
  places.set(locale, stored.map(({ place }) => place));
  for (const child of sources) if (parents.get(child) === locale) storeFamily(child, stored);
}

const sources = new Set(locales.values());
const parents = new Map([...sources].map((locale) => [locale, cldr.parentOf(locale)]));
for (const locale of sources) if (!sources.has(parents.get(locale) ?? "")) storeFamily(locale);

const tables = localized.map(({ name }, index) => [name, append(encodePlaces([...locales.values()].map((locale) => places.get(locale)?.[index] ?? [0, 0])))[0]]);
const shared = sections.flatMap((section) => (section.shared ? [[section.name, store(section.shared(cldr))]] : []));
const directory = store({ locales: [...locales.keys()], tables: Object.fromEntries(tables), shared: Object.fromEntries(shared) });
writeFileSync(outFile, Buffer.concat([encodePlaces([directory]), ...chunks]));
