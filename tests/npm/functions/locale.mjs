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
  letterCase: () => ["É".toLocaleLowerCase(), "ß".toLocaleUpperCase("de")],
});
