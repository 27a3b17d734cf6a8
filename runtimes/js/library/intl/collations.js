// Which locales ICU can sort for, and the orders that they have. CLDR's packages do not say.
"use strict";

const { warnOnce } = require("../internal/errors.js");

const LOCALES = `af am ar ar-SA as az be bg blo bn bo br bs bs-Cyrl ca ceb chr cs cy da de de-AT dsb dz ee el en en-US eo es et fa fa-AF ff ff-Adlm
  fi fil fo fr fr-CA fy ga gl gu ha haw he he-IL hi hr hsb hu hy id id-ID ig is it ja ka kk kk-Arab kl km kn ko kok ku ky lb lij lkt ln lo lt lv mk
  ml mn mr ms mt my nb nb-NO ne nl nn no nso om or pa pa-Guru pa-Guru-IN pa-IN pl ps pt ro ru sa se si sk sl smn sq sr sr-BA sr-Cyrl sr-Cyrl-BA
  sr-Cyrl-ME sr-Cyrl-RS sr-Latn sr-Latn-BA sr-Latn-RS sr-ME sr-RS st sv sw ta te th tk tn to tr ug uk ur uz vi wae wo xh yi yo zh zh-CN zh-HK
  zh-Hans zh-Hans-CN zh-Hans-SG zh-Hant zh-Hant-HK zh-Hant-MO zh-Hant-TW zh-MO zh-SG zh-TW zu`.split(/\s+/);

const EVERYWHERE = ["emoji", "eor"];
/** @type {Record<string, string[] | undefined>} */
const BY_LANGUAGE = {
  ...Object.fromEntries(["bn", "es", "fi", "kn", "sv", "vi"].map((language) => [language, ["trad"]])),
  ar: ["compat"],
  de: ["phonebk"],
  ja: ["unihan"],
  ko: ["searchjl", "unihan"],
  ln: ["phonetic"],
  si: ["dict"],
  zh: ["pinyin", "stroke", "unihan", "zhuyin"],
};

/** The locales that search by their own order. The others search by the root's. */
const OWN_SEARCH = /^(?:az|bs|ca|da|de|es|fi|fo|gl|hr|is|kl|ko|ku|nb|nn|no|se|sk|smn|sr-Latn|sv|tr)\b/;
/** The host lacks these languages' orders. */
const NOT_IN_HOST = /^(?:bo|haw|kl|lkt|ln|se|smn|wae|yi)$/;

/**
 * The locale and the `co` keyword under which the host has an order. It has none for searching, so the nearest stands in.
 * @type {(locale: string, collation: string | undefined) => { baseName: string, co?: string }}
 */
function hostOrder(locale, collation) {
  if (collation === "search" && !OWN_SEARCH.test(locale)) return { baseName: "und" };
  if (NOT_IN_HOST.test(locale) || collation === "searchjl" || (collation === "search" && /^(?:ca|ku|sk)$/.test(locale))) {
    warnOnce(`Sorting for the locale ${locale}`, "may differ from Node's, as that order is missing; use a package that has it");
  }
  return { baseName: locale === "sr-ME" ? "sr" : locale, co: collation === "search" ? (/^de\b/.test(locale) ? "phonebk" : undefined) : collation };
}

/** ICU's order for searching equates more letters of Arabic, Hangul, Lao and Thai than its order for sorting does. */
const SEARCHED_LOOSELY = /[\u0600-\u06ff\u0e00-\u0eff\u1100-\u11ff\uac00-\ud7a3]/;

/** @type {(compare: (one: string, other: string) => number) => typeof compare} */
const warningOfSearch = (compare) => (one, other) => {
  if (SEARCHED_LOOSELY.test(one) || SEARCHED_LOOSELY.test(other)) warnOnce("Searching in Arabic, Korean, Lao or Thai", "may tell apart letters that Node equates; normalize the text first");
  return compare(one, other);
};

const canCollate = (/** @type {string} */ locale) => LOCALES.includes(locale);

const collationsOf = (/** @type {string} */ locale) => [...EVERYWHERE, ...(BY_LANGUAGE[locale.split("-")[0]] ?? [])].sort();

const allCollations = () => [...new Set(Object.keys(BY_LANGUAGE).flatMap(collationsOf))].sort();

module.exports = { allCollations, canCollate, collationsOf, hostOrder, warningOfSearch };
