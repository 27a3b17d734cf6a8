// Chooses among the locales that a caller asks for.
"use strict";

const { hasLocale } = require("./data.js");
const { checkMatcher, coerceOptions } = require("./options.js");
const { canonicalizeLocaleList, defaultLocale, joinTag, parseTag } = require("./tags.js");

/** @typedef {(locale: string) => boolean} IsAvailable */

/** Node's formatters pass over Bokmål's regions, as neither they nor `nb` add anything to `no`. @type {IsAvailable} */
const hasOwnData = (locale) => hasLocale(locale) && !locale.startsWith("nb-");

/**
 * Shortens a tag until it is available.
 * @param {string} tag
 * @param {IsAvailable} isAvailable
 */
function lookUp(tag, isAvailable = hasLocale) {
  while (tag && !isAvailable(tag)) tag = tag.slice(0, Math.max(tag.lastIndexOf("-"), 0));
  return tag || undefined;
}

/**
 * ECMA-402's ResolveLocale. `locale` is for `resolvedOptions`, and `dataLocale` is for `localeData`. `keywords` has each relevant
 * key's supported value, from the option or else from the tag.
 * @param {string[]} requested canonical tags
 * @param {Record<string, { option?: string, isSupported: (value: string, dataLocale: string) => boolean }>} relevant by key, such as `nu`
 * @param {IsAvailable} isAvailable
 */
function resolveLocale(requested, relevant = {}, isAvailable = hasOwnData) {
  const tag = requested.find((candidate) => lookUp(candidate, isAvailable));
  const baseName = tag === undefined ? defaultLocale() : lookUp(tag, isAvailable);
  const dataLocale = lookUp(baseName ?? "", isAvailable) ?? "en-US";
  const inTag = tag?.includes("-u-") ? parseTag(tag).keywords : undefined;
  /** @type {Record<string, string | undefined>[]} */
  const [keywords, kept] = [{}, { va: inTag?.va === "posix" ? "posix" : undefined }];
  for (const [key, { option, isSupported }] of Object.entries(relevant)) {
    const value = inTag?.[key];
    if (value !== undefined && isSupported(value, dataLocale)) keywords[key] = kept[key] = value;
    if (option === undefined || option === value) continue;
    // In Node, even an unsupported option overrides the tag.
    keywords[key] = isSupported(option, dataLocale) ? option : undefined;
    kept[key] = undefined;
  }
  return { locale: inTag ? joinTag({ baseName, keywords: kept }) : String(baseName), dataLocale, keywords };
}

/**
 * @param {string} owner the class, such as `Intl.Collator`
 * @param {unknown} locales
 * @param {unknown} options
 * @param {IsAvailable} isAvailable
 */
function supportedLocalesOf(owner, locales, options, isAvailable = hasOwnData) {
  const requested = canonicalizeLocaleList(locales);
  checkMatcher(coerceOptions(options, `${owner}.supportedLocalesOf`), `${owner}.supportedLocalesOf`);
  return requested.filter((tag) => lookUp(tag, isAvailable));
}

module.exports = { canonicalizeLocaleList, hasOwnData, lookUp, resolveLocale, supportedLocalesOf };
