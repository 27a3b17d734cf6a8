// The numerals other than decimal digits that some locales' date patterns call for.
"use strict";

const HAN_DIGITS = "〇一二三四五六七八九";
const ROMAN_UNITS = ["", "i", "ii", "iii", "iv", "v", "vi", "vii", "viii", "ix"];
const [HEBREW_UNITS, HEBREW_TENS] = ["אבגדהוזחט", "יכלמנסעפצ"].map((letters) => ["", ...letters]);
const HEBREW_HUNDREDS = ["", "ק", "ר", "ש", "ת", "תק", "תר", "תש", "תת", "תתק"];
/** The usual order of these numbers' letters would spell a word of ill omen. @type {Record<number, string>} */
const HEBREW_REORDERED = { 298: "רח״צ", 304: "ד״ש", 344: "שד״מ", 698: "תרח״צ", 744: "תשד״מ" };

/** @param {number} day */
function hanDay(day) {
  const unit = day % 10 ? HAN_DIGITS[day % 10] : "十";
  if (day <= 10) return `初${unit}`;
  return day % 10 ? "十廿卅"[Math.floor(day / 10) - 1] + unit : HAN_DIGITS[day / 10] + unit;
}

/** @type {(number: number) => string} */
function hebrew(number) {
  if (number < 1 || number % 1000 === 0) throw require("../../internal/errors.js").unsupported(`The year ${number} in Hebrew numerals`);
  if (number > 1000) return hebrew(Math.floor(number / 1000)) + hebrew(number % 1000);
  if (HEBREW_REORDERED[number]) return HEBREW_REORDERED[number];
  const rest = number % 100;
  // Ten and five, or ten and six, would spell a name of God.
  const letters = HEBREW_HUNDREDS[(number - rest) / 100] + (rest === 15 || rest === 16 ? `ט${HEBREW_UNITS[rest - 9]}` : HEBREW_TENS[Math.floor(rest / 10)] + HEBREW_UNITS[rest % 10]);
  return letters.length === 1 ? `${letters}׳` : `${letters.slice(0, -1)}״${letters.slice(-1).replace("פ", "ף")}`;
}

/** By CLDR's name. @type {Record<string, (number: number) => string>} */
const NUMERALS = {
  hanidays: hanDay,
  // The present millennium goes without saying.
  hebr: (number) => hebrew(number > 5000 && number < 6000 ? number - 5000 : number),
  jpanyear: (year) => (year === 1 ? "元" : String(year)),
  romanlow: (month) => (month < 10 ? "" : "x") + ROMAN_UNITS[month % 10],
};

module.exports = { NUMERALS };
