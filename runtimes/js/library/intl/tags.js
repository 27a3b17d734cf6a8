// The syntax of language tags, their canonical form, and the default one.
"use strict";

const native = require("../internal/native.js");

const PRIVATE_LANGUAGE = "qaa";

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

/** @param {string} baseName of a canonical tag */
function parseBaseName(baseName) {
  const [language, ...variants] = baseName.split("-");
  const script = /^[A-Z][a-z]/.test(variants[0]) ? variants.shift() : undefined;
  const region = variants[0]?.length <= 3 ? variants.shift() : undefined;
  return { language, script, region, variants };
}

/**
 * @param {string} tag
 * @param {string} [message] for a malformed tag
 */
function canonicalize(tag, message = undefined) {
  if (tag === "en-US" || tag === "en") return tag;
  // The host takes no language of five to eight letters, such as the `default` that callers use for the default locale.
  const long = /^[a-z]{5,8}(?=-|$)/i.exec(tag)?.[0];
  const canonical = /^[a-z\d-]+$/i.test(tag) ? native.group("intl").transformLocale(long ? PRIVATE_LANGUAGE + tag.slice(long.length) : tag, "canonicalize") : undefined;
  if (canonical === undefined) {
    throw new RangeError(message ?? (/^[a-z]{2,3}(?:-[a-z\d]{0,8})+$/i.test(tag) ? `Invalid language tag: ${tag}` : "Incorrect locale information provided"));
  }
  const whole = long ? long.toLowerCase() + canonical.slice(PRIVATE_LANGUAGE.length) : canonical;
  return whole.includes("-u-") || whole.includes("-posix") ? canonicalizeKeywords(whole) : whole;
}

/**
 * Replaces the former names of keywords' values, which the host keeps. As in ICU, the variant `posix` becomes a keyword.
 * @param {string} tag
 */
function canonicalizeKeywords(tag) {
  const parts = parseTag(tag);
  const aliases = require("./data.js").sharedData("keyword-aliases");
  for (const [key, value] of Object.entries(parts.keywords)) parts.keywords[key] = (aliases[`${key}-${value}`] ?? value).replace(/^true$/, "");
  if (parts.baseName.endsWith("-posix")) parts.keywords.va = "posix";
  return joinTag({ ...parts, baseName: parts.baseName.replace(/-posix$/, "") });
}

/**
 * Adds the likely language, script and region. As in ICU, English is the language of last resort.
 * @param {string} tag
 * @returns {string}
 */
function maximize(tag) {
  const likely = native.group("intl").transformLocale(tag, "maximize") ?? tag;
  return /^und(?:-|$)/.test(likely) ? maximize(`en${likely.slice(3)}`) : likely;
}

/**
 * @param {any} locales
 * @returns {string[]}
 */
function canonicalizeLocaleList(locales) {
  if (locales === undefined) return [];
  if (typeof locales === "string") return [canonicalize(locales)];
  if (locales === null) throw new TypeError("Cannot convert undefined or null to object");
  /** @type {Set<string>} */
  const tags = new Set();
  Array.prototype.forEach.call(localeTags.has(locales) ? [locales] : locales, (locale) => {
    if (typeof locale !== "string" && Object(locale) !== locale) throw new TypeError("Language ID should be string or object.");
    tags.add(localeTags.get(locale) ?? canonicalize(`${locale}`));
  });
  return [...tags];
}

/** @type {string | undefined} */
let environmentLocale;

/** As in ICU, the first of these variables that is set names the default locale. */
function defaultLocale() {
  if (environmentLocale) return environmentLocale;
  const variables = new Map(native.group("process").variables());
  const name = (variables.get("LC_ALL") ?? variables.get("LC_MESSAGES") ?? variables.get("LANG") ?? "C").replace(/[.@].*/, "");
  return (environmentLocale = /^[a-z]{2,3}(?:[_-][a-z]{4})?(?:[_-](?:[a-z]{2}|\d{3}))?$/i.test(name) ? canonicalize(name.replaceAll("_", "-")) : "en-US");
}

module.exports = { canonicalize, canonicalizeLocaleList, defaultLocale, joinTag, localeTags, maximize, parseBaseName, parseTag };
