// Names a time zone, by UTS 35's "Using Time Zone Names". A metazone is a name that several zones share, such as Central Europe.
"use strict";

const { localeData, sharedData } = require("../data.js");
const { defaultNumberingSystem, digitWriter } = require("../numbering-systems.js");
const { fill } = require("./patterns.js");
const { localZone, namedZone } = require("./zones.js");

/**
 * @typedef {import("./zones.js").Zone} Zone
 * @typedef {{ tag: string, numberingSystem: string }} Locale
 * @typedef {[metazone: string, fromMinute: number, toMinute: number, daylightOffset?: number]} Period
 */

/** The order of a zone's long names, which its short ones follow. */
const [STANDARD, DAYLIGHT, GENERIC, SHORT] = [0, 1, 2, 3];
const DAY = 86_400_000;
/** A zone that saves daylight within so many days of a time does not go by its standard name. */
const NEARBY_DAYS = [-184, -160, -130, -100, -75, -50, -25, 0, 25, 50, 75, 100, 130, 160, 184];

/** @type {(id: string, time: number) => Period | undefined} */
const periodAt = (id, time) => sharedData("metazones")[id]?.find((/** @type {Period} */ period) => time >= period[1] * 60_000 && time < period[2] * 60_000);

/** @type {(locale: Locale, id: string | undefined, index: number) => string | undefined} */
const nameOf = ({ tag }, id, index) => id && localeData("zone-names", tag).names[id]?.split("|")[index];

/** @type {(id: string, time: number, index: number, locale: Locale) => string | undefined} */
const specificName = (id, time, index, locale) => nameOf(locale, id, index) || nameOf(locale, periodAt(id, time)?.[0], index);

/** The zone database calls Ireland's winter its saving time, so CLDR gives the offset of its summer. @type {(zone: Zone, time: number) => boolean} */
function isDaylight(zone, time) {
  const [offset, isSaving] = zone.offsetAt(time);
  const daylightOffset = periodAt(String(zone.id), time)?.[3];
  return daylightOffset === undefined ? isSaving : offset === daylightOffset;
}

/** @type {(offset: number, isLong: boolean, locale: Locale) => string} */
function offsetName(offset, isLong, { tag, numberingSystem }) {
  const { hourFormat, gmtFormat } = localeData("zone-names", tag);
  const size = Math.abs(offset);
  const [hours, minutes, seconds] = [Math.floor(size / 3600), Math.floor(size / 60) % 60, size % 60].map((number, index) => String(number).padStart(isLong || index ? 2 : 1, "0"));
  const [, before, separator, after] = /^(.*?)H+(.*)mm(.*)$/.exec(hourFormat.split(";")[offset < 0 ? 1 : 0]) ?? [];
  const units = size % 60 ? [hours, minutes, seconds] : isLong || size % 3600 ? [hours, minutes] : [hours];
  return fill(gmtFormat, before + digitWriter(numberingSystem)(units.join(separator)) + (units.length > 1 ? after : ""));
}

/** @type {(id: string, country: string | undefined, locale: Locale) => string} */
function placeName(id, country, { tag }) {
  const { cities, countries } = localeData("zone-places", tag);
  return country ? (countries[country] ?? country) : (cities[id] ?? id.replace(/.*\//, "").replaceAll("_", " "));
}

/** @type {(id: string, locale: Locale) => string | undefined} */
function locationName(id, locale) {
  const { countries, primary } = sharedData("zone-countries");
  return countries[id] && fill(localeData("zone-places", locale.tag).regionFormat, placeName(id, primary.includes(id) ? countries[id] : undefined, locale));
}

/** A name that holds all year, such as Pacific Time. @type {(zone: Zone, id: string, time: number, width: number, locale: Locale) => string | undefined} */
function genericName(zone, id, time, width, locale) {
  const own = nameOf(locale, id, width + GENERIC);
  const metazone = periodAt(id, time)?.[0];
  if (own || !metazone) return own;
  const shared = nameOf(locale, metazone, width + GENERIC);
  const standard = specificName(id, time, width + STANDARD, locale);
  if (standard && standard.toLowerCase() !== shared?.toLowerCase() && !NEARBY_DAYS.some((days) => isDaylight(zone, time + days * DAY))) return standard;
  if (!shared) return undefined;

  const { countries, references } = sharedData("zone-countries");
  const referenceIn = (/** @type {string} */ region) => references[metazone][region] ?? references[metazone]["001"];
  const reference = namedZone(referenceIn(localeData("date-customs", locale.tag).region));
  // ICU compares the zones when their clocks show the same time.
  const [offset] = zone.offsetAt(time);
  const sameClock = time + (offset - reference.offsetAt(time)[0]) * 1000;
  if (reference.offsetAt(sameClock)[0] === offset && isDaylight(reference, sameClock) === isDaylight(zone, time)) return shared;
  return fill(localeData("zone-places", locale.tag).fallbackFormat, placeName(id, referenceIn(countries[id]) === id ? countries[id] : undefined, locale), shared);
}

/** @type {(field: string, zone: Zone, time: number, locale: Locale) => string} */
function zoneName(field, zone, time, locale) {
  const { id } = zone;
  const isLong = field.length === 4;
  const width = isLong ? 0 : SHORT;
  let name;
  if (id && field[0] === "v") name = genericName(zone, id, time, width, locale) || locationName(id, locale);
  else if (id && field[0] === "z") name = specificName(id, time, width + (isDaylight(zone, time) ? DAYLIGHT : STANDARD), locale);
  return name || offsetName(zone.offsetAt(time)[0], isLong, locale);
}

/**
 * What `Date.prototype.toString` shows in brackets. V8 takes one of the two names that the zone has today, whatever the year.
 * @param {number} time
 */
function localZoneName(time) {
  const tag = require("../locales.js").resolveLocale([]).dataLocale;
  const locale = { tag, numberingSystem: defaultNumberingSystem(tag) };
  const zone = localZone();
  const name = zone.id && specificName(zone.id, Date.now(), isDaylight(zone, time) ? DAYLIGHT : STANDARD, locale);
  return name || offsetName(zone.offsetAt(Date.now())[0], true, locale);
}

module.exports = { localZoneName, zoneName };
