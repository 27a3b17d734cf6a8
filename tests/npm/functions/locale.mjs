// The `toLocale…` methods and `localeCompare`.
import cases from "./_cases.cjs";

const WORDS = ["b", "a", "C", "é", "e", "E", "É", "è", "Z", "_x", "-x", "10", "9", "a b", "ab", "Ab", "", "côte", "coté", "Ørsted", "Os", "яма", "Ёж", "йод", "иск", "άλφα", "e\u0301a"];
const sorted = (words, ...how) => [...words].sort((one, other) => one.localeCompare(other, ...how));

export default cases({
  numbers: () => [0, -0, 999.9995, 1234567.891, -1.0005, 1e21, 1e-7, NaN, -Infinity, 12345678901234567890n].map((value) => value.toLocaleString()),
  digits: () => [{ minimumFractionDigits: 2 }, { maximumFractionDigits: 0 }, { minimumFractionDigits: 2, maximumFractionDigits: 2 }].map((options) => [1.005, 2.5, 1000].toLocaleString("en-US", options)),
  lists: () => [[1000, null, "a", [2000]].toLocaleString(), new Uint16Array([1000, 2]).toLocaleString()],
  dates: () => [new Date(2024, 6, 1, 23, 30), new Date(987, 11, 25, 0, 5, 9), new Date(NaN)].map((date) => [date.toLocaleString(), date.toLocaleDateString("en-US"), date.toLocaleTimeString([])]),
  order: () => sorted(WORDS),
  ascii: () => sorted(Array.from({ length: 95 }, (_, index) => String.fromCharCode(32 + index))).join(""),
  numeric: () => sorted(["f10", "f2", "F2", "f02x", "f", "1.10", "1.9"], "en", { numeric: true }),
  sensitivity: () => ["base", "accent", "case", "variant"].map((sensitivity) => ["A", "á", "b"].map((other) => "a".localeCompare(other, undefined, { sensitivity }))),
  otherScripts: () => [["東京", "大阪", "عربي", "z", "😀", "1"], ["한국", "가나", "ða", "da", "ea", "a…", "a", "b™"]].map((words) => sorted(words)),
  rootLocales: () => ["en-GB", "de", "fr", "it", "nl", "pt-BR"].map((locale) => sorted(WORDS, locale, { usage: "sort", caseFirst: "false", ignorePunctuation: false })),
  grouping: () => [(1234.5).toLocaleString("en-GB", { style: "decimal" }), (1e21).toLocaleString("fullwide", { useGrouping: false }), (5).toLocaleString("en", { minimumIntegerDigits: 2 }), (1234).toLocaleString("es")],
  otherLocales: () => ["de", "fr", "sv", "en-IN", "ar-EG", ["xx", "pl"], new Intl.Locale("de-CH")].map((locale) => [-1234567.5, 10n ** 6n, new Date(2024, 6, 1, 23, 30)].toLocaleString(locale)),
  ownOrders: () => ["sv", "de-u-co-phonebk", "zh"].map((locale) => sorted(["z", "ö", "of", "od", "本", "日"], locale)),
  changedOptions: () => {
    const options = { style: "currency", currency: "EUR" };
    const first = (1).toLocaleString("en", options);
    options.currency = "JPY";
    return [first, (1).toLocaleString("en", options), (1).toLocaleString("en", Object.create(options))];
  },
  refusals: () => cases.all([() => (1).toLocaleString("en_US"), () => (1).toLocaleString("en", null), () => "a".localeCompare("b", ""), () => "a".toLocaleUpperCase(null), () => Number.prototype.toLocaleString.call("1"), () => Date.prototype.toLocaleString.call(1)], (use) => use()),
  rounding: () => ["ceil", "floor", "expand", "trunc", "halfCeil", "halfFloor", "halfExpand", "halfTrunc", "halfEven"].map((roundingMode) => [1.25, -1.25, 1.35, 1.21, -1.29, 1.2].toLocaleString("en", { roundingMode, maximumFractionDigits: 1 })),
  dateOptions: () => [new Date(1.7e12).toLocaleString("en-US", { timeZone: "UTC", hour12: true }), new Date(0).toLocaleDateString("en", { timeZone: "UTC", year: "numeric", month: "numeric", day: "numeric" })],
  ownCases: () => ["tr", "az-Latn", "el", "lt", "hy"].map((locale) => ["ABC I İ Ì".toLocaleLowerCase(locale), "abc i άλφα և".toLocaleUpperCase(locale)]),
  firstLocale: () => ["tr,en;q=0.9", "en-US,tr;q=0.9"].map((header) => "i".toLocaleUpperCase(header.split(","))),
  fakeClock: () => {
    const RealDate = Date;
    globalThis.Date = class extends RealDate {};
    try {
      return [new Date(0).toLocaleString("de"), new RealDate(0).toLocaleDateString(), new Date(0).toLocaleTimeString("en-GB"), String(new Date(0))];
    } finally {
      globalThis.Date = RealDate;
    }
  },
  methods: () => ["localeCompare", "toLocaleLowerCase"].map((name) => [String.prototype[name].name, String.prototype[name].length]),
  letterCase: () => ["É".toLocaleLowerCase(), "ß".toLocaleUpperCase("de")],
});
