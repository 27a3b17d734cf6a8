import cases from "./_cases.cjs";

const WORDS = ["b", "a", "C", "é", "e", "E", "É", "è", "Z", "_x", "-x", "10", "9", "a b", "ab", "Ab", "", "côte", "coté", "Ørsted", "Os", "яма", "Ёж", "йод", "иск", "άλφα", "e\u0301a"];
const sorted = (words, ...how) => [...words].sort((one, other) => one.localeCompare(other, ...how));
// Some versions of Node put a narrow space before AM and PM.
const spaced = (text) => text.replace("\u202f", " ");

export default cases({
  numbers: () => [0, -0, 999.9995, 1234567.891, -1.0005, 1e21, 1e-7, NaN, -Infinity, 12345678901234567890n].map((value) => value.toLocaleString()),
  digits: () => [{ minimumFractionDigits: 2 }, { maximumFractionDigits: 0 }, { minimumFractionDigits: 2, maximumFractionDigits: 2 }].map((options) => [1.005, 2.5, 1000].toLocaleString("en-US", options)),
  lists: () => [[1000, null, "a", [2000]].toLocaleString(), new Uint16Array([1000, 2]).toLocaleString()],
  dates: () => [new Date(2024, 6, 1, 23, 30), new Date(987, 11, 25, 0, 5, 9), new Date(NaN)].map((date) => [date.toLocaleString(), date.toLocaleDateString("en-US"), date.toLocaleTimeString([])].map(spaced)),
  order: () => sorted(WORDS),
  ascii: () => sorted(Array.from({ length: 95 }, (_, index) => String.fromCharCode(32 + index))).join(""),
  numeric: () => sorted(["f10", "f2", "F2", "f02x", "f", "1.10", "1.9"], "en", { numeric: true }),
  sensitivity: () => ["base", "accent", "case", "variant"].map((sensitivity) => ["A", "á", "b"].map((other) => "a".localeCompare(other, undefined, { sensitivity }))),
  otherScripts: () => [["東京", "大阪", "عربي", "z", "😀", "1"], ["한국", "가나", "ða", "da", "ea", "a…", "a", "b™"]].map((words) => sorted(words)),
  rootLocales: () => ["en-GB", "de", "fr", "it", "nl", "pt-BR"].map((locale) => sorted(WORDS, locale, { usage: "sort", caseFirst: "false", ignorePunctuation: false })),
  grouping: () => [(1234.5).toLocaleString("en-GB", { style: "decimal" }), (1e21).toLocaleString("fullwide", { useGrouping: false }), (5).toLocaleString("en", { minimumIntegerDigits: 2 }), (1234).toLocaleString("es")],
  smallIntegers: () => ["de", "fr", "ru", "sv", "en-IN", "ja"].map((locale) => [0, 12, 999].toLocaleString(locale)),
  rounding: () => ["ceil", "floor", "expand", "trunc", "halfCeil", "halfFloor", "halfExpand", "halfTrunc", "halfEven"].map((roundingMode) => [1.25, -1.25, 1.35, 1.21, -1.29, 1.2].toLocaleString("en", { roundingMode, maximumFractionDigits: 1 })),
  dateOptions: () => [new Date(1.7e12).toLocaleString("en-US", { timeZone: "UTC", hour12: true }), new Date(0).toLocaleDateString("en", { timeZone: "UTC", year: "numeric", month: "numeric", day: "numeric" })].map(spaced),
  ownCases: () => ["tr", "el", "lt"].map((locale) => ["ABC I".toLocaleLowerCase(locale), "abc i".toLocaleUpperCase(locale)]),
  methods: () => ["localeCompare", "toLocaleLowerCase"].map((name) => [String.prototype[name].name, String.prototype[name].length]),
  letterCase: () => ["É".toLocaleLowerCase(), "ß".toLocaleUpperCase("de")],
});
