// Intl.ListFormat, Intl.RelativeTimeFormat and Intl.DisplayNames.
const { all, probes } = require("./_cases.cjs");

const LOCALES = ["en", "en-GB", "de", "es", "ru", "ar", "he", "ja", "zh-HK"];
const STYLES = ["long", "short", "narrow"];

const everyStyle = (Class, options, use) => LOCALES.flatMap((locale) => STYLES.map((style) => use(new Class(locale, { ...options, style })).join(" | ")));
const names = (options, ...codes) => everyStyle(Intl.DisplayNames, options, (display) => codes.map((code) => display.of(code)));

module.exports = probes([
  () => ["conjunction", "disjunction", "unit"].map((type) =>
    everyStyle(Intl.ListFormat, { type }, (lists) => [[], ["a"], ["a", "Irene"], new Set(["a", "b", "c", "ocho"])].map((list) => lists.format(list)))),
  () => [new Intl.ListFormat("en").formatToParts("abc"), new Intl.ListFormat("fr-XX").resolvedOptions()],
  () => all([[1], 5, undefined], (list) => new Intl.ListFormat().format(list)),
  () => ["always", "auto"].map((numeric) =>
    everyStyle(Intl.RelativeTimeFormat, { numeric }, (times) => [[-1, "day"], [2, "days"], [0, "second"], [-0, "year"], [1234.5, "hour"]].map((time) => times.format(...time)))),
  () => new Intl.RelativeTimeFormat("de-u-nu-deva").formatToParts(-1234.5, "weeks"),
  () => all([[NaN, "day"], [1, "decade"], [1, "constructor"]], (time) => new Intl.RelativeTimeFormat().format(...time)),
  () => names({ type: "region" }, "US", "419", "AA"),
  () => names({ type: "language" }, "fr", "en-us", "zh-Hant", "sr-Latn-CC", "de-CH-1996", "iw", "xx-DE"),
  () => names({ type: "language", languageDisplay: "standard", fallback: "none" }, "en-US", "xx"),
  () => [names({ type: "script" }, "Cyrl"), names({ type: "currency" }, "eur", "ABC"), names({ type: "calendar" }, "gregory", "roc"), names({ type: "dateTimeField" }, "weekOfYear", "dayPeriod")],
  () => all([undefined, { type: "region" }, { type: "x" }], (options) => new Intl.DisplayNames("en", options).of("x")),
]);
