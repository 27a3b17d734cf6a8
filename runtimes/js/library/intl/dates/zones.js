// Time zones: the names that callers give, and the offsets that they stand for.
"use strict";

const native = require("../../internal/native.js");
const { sharedData } = require("../data.js");
const { Memo } = require("../memo.js");

/**
 * `name` is what `resolvedOptions` reports, and `id` is CLDR's name, if it knows the zone.
 * @typedef {[seconds: number, isDaylightSaving: boolean]} Offset
 * @typedef {{ name: string | undefined, id: string | undefined, offsetAt: (time: number) => Offset }} Zone
 */

/** ICU accepts these, which Java once used. @type {Record<string, string>} */
const LEGACY_NAMES = {
  act: "australia/darwin", aet: "australia/sydney", agt: "america/buenos_aires", art: "africa/cairo", ast: "america/anchorage",
  bet: "america/sao_paulo", bst: "asia/dhaka", cat: "africa/maputo", cnt: "america/st_johns", cst: "america/chicago",
  ctt: "asia/shanghai", eat: "africa/nairobi", ect: "europe/paris", iet: "america/indianapolis", ist: "asia/calcutta",
  jst: "asia/tokyo", mit: "pacific/apia", net: "asia/yerevan", nst: "pacific/auckland", plt: "asia/karachi",
  pnt: "america/phoenix", prt: "america/puerto_rico", pst: "america/los_angeles", sst: "pacific/guadalcanal", vst: "asia/saigon",
};

/** @type {(name: string, id: string | undefined, seconds: number) => Zone} */
function fixedZone(name, id, seconds) {
  /** @type {Offset} */
  const offset = [seconds, false];
  return { name, id, offsetAt: () => offset };
}

const UTC = fixedZone("UTC", "Etc/UTC", 0);

/** @type {(id: string) => Zone} */
function zoneWithId(id) {
  if (id === "Etc/UTC" || id === "Etc/GMT") return fixedZone("UTC", id, 0);
  const { zoneOffset } = native.group("intl");
  if (!zoneOffset(id, 0)) throw require("../../internal/errors.js").unsupported(`The time zone ${id}`, "the host has no rules for it");
  return { name: id, id, offsetAt: (time) => /** @type {Offset} */ (zoneOffset(id, Math.floor(time / 1000))) };
}

/** @type {(name: string) => string | undefined} */
function idOf(name) {
  const key = name.toLowerCase();
  const ids = sharedData("zone-ids");
  return Object.hasOwn(ids, key) ? ids[key] : Object.hasOwn(LEGACY_NAMES, key) ? ids[LEGACY_NAMES[key]] : undefined;
}

/** @type {(name: string) => Zone} */
function parseZone(name) {
  if (/^(?:(?:etc\/)?(?:utc|gmt)|gmt[+-]?0)$/i.test(name)) return UTC;
  const [, sign, hours, minutes = "00"] = /^([-+−])([01]\d|2[0-3])(?::?([0-5]\d))?$/.exec(name) ?? [];
  if (sign) {
    const seconds = Number(hours) * 3600 + Number(minutes) * 60;
    if (seconds === 0) return fixedZone("+00:00", "Etc/GMT", 0);
    return sign === "+" ? fixedZone(`+${hours}:${minutes}`, undefined, seconds) : fixedZone(`-${hours}:${minutes}`, undefined, -seconds);
  }
  const id = idOf(name);
  if (!id) throw new RangeError(`Invalid time zone specified: ${name}`);
  return zoneWithId(id);
}

/** Follows `Date` for a value that names no zone. @type {(variable: string) => Zone} */
function parseVariable(variable) {
  if (variable === "GMT") return parseZone("+00");
  const { zoneOffset } = native.group("intl");
  const id = zoneOffset(variable, 0) && idOf(variable.replace(/^:/, ""));
  return id ? zoneWithId(id) : { name: undefined, id: undefined, offsetAt: (time) => zoneOffset(variable, Math.floor(time / 1000)) ?? UTC.offsetAt(time) };
}

/** @type {import("../memo.js").Of<Zone>[]} */
const [named, local] = [new Memo(64), new Memo(1)];

/** @param {string} name */
const namedZone = (name) => named.get(name, () => parseZone(name));

/** The zone that `TZ` names. */
function localZone() {
  const variable = native.group("intl").localZone();
  return variable ? local.get(variable, () => parseVariable(variable)) : UTC;
}

module.exports = { localZone, namedZone };
