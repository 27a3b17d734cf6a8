// Intl's own functions, Intl.Locale, and how a locale is chosen.
const { all, probes } = require("./_cases.cjs");

const CLASSES = ["Collator", "DisplayNames", "ListFormat", "Locale", "NumberFormat", "PluralRules", "RelativeTimeFormat", "Segmenter"];
const TAGS = ["EN-us", "zh-tw", "iw", "sh", "no-NO", "de-DD", "art-lojban", "en-US-POSIX", "und", "default", "th-u-nu-thai-ca-buddhist-kn-true-x-a", "en-t-hi-u-ca-islamicc"];
const FIELDS = ["language", "script", "region", "baseName", "calendar", "caseFirst", "collation", "hourCycle", "numeric", "numberingSystem"];
const FACTS = ["calendars", "collations", "hourCycles", "numberingSystems", "textInfo", "timeZones", "weekInfo"];

const read = (locale, names) => names.map((name) => locale[name]);

module.exports = probes([
  () => [String(Intl), Object.keys(Intl), Object.getOwnPropertyNames(Intl)],
  () => CLASSES.map((name) => [Intl[name].name, Intl[name].length, String(Intl[name].prototype[Symbol.toStringTag]), Object.getOwnPropertyNames(Intl[name].prototype)]),
  () => all(CLASSES, (name) => Intl[name]("en") instanceof Intl[name]),
  () => {
    class Money extends Intl.NumberFormat {}
    return [new Money("de") instanceof Money, new Money("de").format(1.5), Intl.NumberFormat().constructor === Intl.NumberFormat];
  },
  () => Intl.getCanonicalLocales([...TAGS, new Intl.Locale("en-US")]),
  () => all(["", "en_US", "en-", "x-a", "root", "de-1996-1996", "en-u", "é", [5], null, 5], Intl.getCanonicalLocales),
  () => ["Collator", "NumberFormat", "PluralRules"].map((name) => [Intl[name].supportedLocalesOf([...TAGS, "xx"]), TAGS.map((tag) => new Intl[name](["xx", tag, "fr"]).resolvedOptions().locale)]),
  () => ["calendar", "collation", "currency", "numberingSystem", "timeZone", "unit"].map((key) => Intl.supportedValuesOf(key).join()),
  () => Intl.supportedValuesOf("locale"),
  () => ["und", "zh-TW", "und-Cyrl", "sr-Latn-RS-u-nu-latn", "zh-Hans-CN", "xx"].map((tag) => `${new Intl.Locale(tag).maximize()} ${new Intl.Locale(tag).minimize()}`),
  () => [{}, { region: "at", script: "latn", calendar: "roc", hourCycle: "h23", numeric: false }].map((options) => new Intl.Locale("de-1996-u-co-phonebk-kn", options)).map((locale) =>
    [String(locale), read(locale, FIELDS)]),
  () => all([[], [""], ["en", { region: "x" }], ["en", { hourCycle: "h1" }]], (values) => new Intl.Locale(...values)),
  () => ["de", "ar-EG", "pt-PT", "fa", "hi-IN", "en-GB-u-fw-wed-rg-uszzzz"].map((tag) => read(new Intl.Locale(tag), FACTS)),
]);
