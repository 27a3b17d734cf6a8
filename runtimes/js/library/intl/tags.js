// The syntax of language tags, and their canonical form.
"use strict";

const native = require("../internal/native.js");

const LANGUAGE_ID = "(?:[a-z]{2,3}|[a-z]{5,8})(?:-[a-z]{4})?(?:-(?:[a-z]{2}|\\d{3}))?(?:-(?:[a-z\\d]{5,8}|\\d[a-z\\d]{3}))*";
const STARTS_WITH_LANGUAGE_ID = `^${LANGUAGE_ID}(?:$|-[a-z\\d]-)`;

/** The tags of Intl.Locale objects. @type {WeakMap<object, string>} */
const localeTags = new WeakMap();

/**
 * Splits a canonical tag. `others` holds every extension but the Unicode one. A keyword without a value has an empty one.
 * @param {string} tag
 */
function parseTag(tag) {
  const [baseName, ...extensions] = tag.replace(/-x-.*/, "").split(/-(?=\w-)/);
  const [attributes = "", ...pairs] = extensions.find((extension) => extension[0] === "u")?.slice(1).split(/-(?=\w\w(?:-|$))/) ?? [];
  /** @type {Record<string, string | undefined>} */
  const keywords = Object.fromEntries(pairs.map((pair) => [pair.slice(0, 2), pair.slice(3)]));
  return { baseName, attributes, keywords, others: extensions.filter((extension) => extension[0] !== "u"), privateUse: /-x-.*/.exec(tag)?.[0] ?? "" };
}

/** @param {Partial<ReturnType<typeof parseTag>>} parts */
function joinTag({ baseName, attributes = "", keywords = {}, others = [], privateUse = "" }) {
  const unicode = attributes + Object.keys(keywords).sort().map((key) => (keywords[key] === undefined ? "" : keywords[key] ? `-${key}-${keywords[key]}` : `-${key}`)).join("");
  return [baseName, ...[...others, ...(unicode ? [`u${unicode}`] : [])].sort()].join("-") + privateUse;
}

/** @param {string} tag */
function canonicalize(tag) {
  if (tag === "en-US" || tag === "en") return tag;
  const canonical = new RegExp(STARTS_WITH_LANGUAGE_ID, "i").test(tag) ? native.group("intl").transformLocale(tag, "canonicalize") : undefined;
  if (canonical === undefined) throw new RangeError("Incorrect locale information provided");
  return canonical;
}

/** Adds the likely script and region. @param {string} tag */
const maximize = (tag) => native.group("intl").transformLocale(tag, "maximize") ?? tag;

/**
 * @param {any} locales
 * @returns {string[]}
 */
function canonicalizeLocaleList(locales) {
  if (locales === undefined) return [];
  if (typeof locales === "string") return [canonicalize(locales)];
  if (locales === null) throw new TypeError("Incorrect locale information provided");
  /** @type {Set<string>} */
  const tags = new Set();
  Array.prototype.forEach.call(localeTags.has(locales) ? [locales] : locales, (locale) => {
    if (typeof locale !== "string" && Object(locale) !== locale) throw new TypeError("Language ID should be string or object.");
    tags.add(localeTags.get(locale) ?? canonicalize(`${locale}`));
  });
  return [...tags];
}

module.exports = { canonicalize, canonicalizeLocaleList, joinTag, localeTags, maximize, parseTag };
