// Intl.Collator and Intl.Segmenter.
const { all, probes } = require("./_cases.cjs");

const WORDS = "z Z ä a A ae af Å aa ch cz d ı i İ ñ nz o ö ß ss côte coté a10 a2 a-b ab _a я ё е α 日 本 中 か カ 한 😀".split(" ");
const TEXT = "Mr. Smith can't pay $3.50, e\u0301h? 👨‍👩‍👧🇩🇪 Yes.\r\nสวัสดีครับ";

const sorted = (locale, options) => WORDS.toSorted(new Intl.Collator(locale, options).compare).join(" ");
const segments = (granularity, text = TEXT) => new Intl.Segmenter("en", { granularity }).segment(text);

module.exports = probes([
  () => ["en", "de", "de-u-co-phonebk", "sv", "da", "nb", "cs", "es", "tr", "fr-CA", "ru", "ja", "ko", "zh", "zh-TW", "th"].map((locale) => sorted(locale)),
  () => [{ numeric: true }, { caseFirst: "upper" }, { ignorePunctuation: true }, { collation: "phonebk" }, { usage: "search", sensitivity: "base" }].map((options) => sorted("de", options)),
  () => ["ru", "pl", "sv"].map((locale) => sorted(locale, { usage: "search", sensitivity: "base" })),
  () => ["base", "accent", "case", "variant"].map((sensitivity) => ["A", "á", "b"].map((other) => Intl.Collator("en", { sensitivity }).compare("a", other))),
  () => [[1, 2], [undefined, "undefined"], ["\ud800", "a"], ["é", "e\u0301"]].map((pair) => new Intl.Collator().compare(...pair)),
  () => ["da", "th", "de-u-co-phonebk-kn-kf-upper", "zh-u-co-pinyin", "en-u-co-phonebk-ks-level1"].map((locale) => new Intl.Collator(locale).resolvedOptions()),
  () => all([{ usage: "x" }, { sensitivity: "x" }, { collation: "x" }], (options) => new Intl.Collator("en", options)),
  () => ["grapheme", "word", "sentence"].map((granularity) => Array.from(segments(granularity), ({ segment, index, isWordLike }) => `${index} ${segment} ${isWordLike}`).join("|")),
  () => [-1, 0, 1.5, 2, 3, undefined].map((index) => segments("word", "ab ").containing(index)),
  () => [[...segments("grapheme", "")], String(segments("word")[Symbol.iterator]()), new Intl.Segmenter("de-AT").resolvedOptions()],
]);
