// Time zones' identifiers, their metazones, and their names in each locale.

import { DateData } from "../ldml.mjs";

/** @typedef {import("../source.mjs").Source} Source */

/** A locale has this in place of a name that it must not inherit. */
const NO_NAME = "∅∅∅";

/** Each zone's identifiers, with the canonical one first, and its country. @param {Source} cldr */
function zonesOf(cldr) {
  const entries = Object.entries(cldr.json("cldr-bcp47/bcp47/timezone.json").keyword.u.tz).filter(([key, zone]) => key !== "unk" && zone["_alias"] && key[0] !== "_");
  return entries.map(([key, zone]) => {
    /** @type {string[]} */
    const ids = zone["_alias"].split(" ");
    return { ids, country: ids[0].startsWith("Etc/") ? undefined : (zone["_region"] ?? key.slice(0, 2).toUpperCase()) };
  });
}

/** The zones that are named after their country. @param {Source} cldr */
function primaryZonesOf(cldr) {
  const zones = zonesOf(cldr);
  const sole = zones.filter(({ country }) => country && zones.filter((other) => other.country === country).length === 1);
  return new Set([...sole.map(({ ids }) => ids[0]), ...Object.values(cldr.supplemental("primaryZones").primaryZones)]);
}

/** @type {(cldr: Source, id: string) => unknown[]} */
function periodsOf(cldr, id) {
  const periods = id.split("/").reduce((tree, key) => tree?.[key], cldr.supplemental("metaZones").metaZones.metazoneInfo.timezone) ?? [];
  const minutes = (/** @type {string} */ time) => Date.parse(`${time}Z`) / 60_000;
  return periods.map((/** @type {any} */ { usesMetazone: { _mzone: metazone, _from: from = "1970-01-01 00:00", _to: to = "9999-12-31 23:59", _dstOffset: daylight } }) => [
    metazone,
    minutes(from),
    minutes(to),
    // ICU counts Ireland's years of constant summer time as standard time.
    ...(daylight && metazone !== "Irish" ? [Number(daylight) * 3600] : []),
  ]);
}

/** @type {(cldr: Source, locale: string) => unknown} */
function namesOf(cldr, locale) {
  const data = DateData.of(cldr, locale);
  /** @type {Record<string, string[]>} */
  const names = {};
  for (const layer of data.layers("timeZoneNames").reverse()) {
    for (const [id, { long, short }] of Object.entries(layer)) {
      [long, short].flatMap((width) => [width?.standard, width?.daylight, width?.generic]).forEach((name, index) => {
        if (name) (names[id] ??= [])[index] = name === NO_NAME ? "" : name;
      });
    }
  }
  const { hourFormat, gmtFormat } = data.children("timeZoneNames");
  return { hourFormat, gmtFormat, names: Object.fromEntries(Object.entries(names).map(([id, list]) => [id, list.join("|")])) };
}

/** @type {(cldr: Source, locale: string) => unknown} */
function placesOf(cldr, locale) {
  const data = DateData.of(cldr, locale);
  const cities = data.layers("timeZoneNames").reverse().flatMap((layer) => Object.entries(layer).flatMap(([id, { exemplarCity }]) => (exemplarCity ? [[id, exemplarCity]] : [])));
  const { regionFormat, fallbackFormat } = data.children("timeZoneNames");
  const territories = cldr.main("localenames", locale, "territories")?.localeDisplayNames.territories ?? {};
  return { regionFormat, fallbackFormat, cities: Object.fromEntries(cities), countries: Object.fromEntries(Object.entries(territories).filter(([code]) => code.length === 2)) };
}

/** @type {import("../pack.mjs").Section[]} */
export default [
  { name: "zone-ids", shared: (cldr) => Object.fromEntries(zonesOf(cldr).flatMap(({ ids }) => ids.map((id) => [id.toLowerCase(), ids[0]]))) },
  { name: "metazones", shared: (cldr) => Object.fromEntries(zonesOf(cldr).map(({ ids }) => [ids[0], periodsOf(cldr, ids[0])])) },
  {
    name: "zone-countries",
    shared(cldr) {
      /** @type {Record<string, Record<string, string>>} */
      const references = {};
      for (const { mapZone } of cldr.supplemental("metaZones").metaZones.metazones) (references[mapZone["_other"]] ??= {})[mapZone["_territory"]] = mapZone["_type"];
      return { countries: Object.fromEntries(zonesOf(cldr).map(({ ids, country }) => [ids[0], country])), primary: [...primaryZonesOf(cldr)], references };
    },
  },
  { name: "zone-names", perLocale: namesOf },
  { name: "zone-places", perLocale: placesOf },
];
