// What Intl.Locale knows of regions, scripts and keywords, and the lists of Intl.supportedValuesOf.

import { legalTenders } from "./numbers.mjs";

const DAYS = ["mon", "tue", "wed", "thu", "fri", "sat", "sun"];
/** @type {Record<string, string>} */
const HOUR_CYCLES = { K: "h11", h: "h12", H: "h23", k: "h24" };
/** Node lists these, although no country has them as its legal tender today. */
const OTHER_CURRENCIES = ["ANG", "BGN", "CUC", "HRK", "SLL", "SVC", "XDR", "XSU", "ZWL"];

/** @type {(record: Record<string, any>, change: (value: any) => unknown) => Record<string, unknown>} */
const byRegion = (record, change) => Object.fromEntries(Object.entries(record).filter(([key]) => !key.includes("-alt-")).map(([key, value]) => [key, change(value)]));

/** @type {(cldr: import("../source.mjs").Source, file: string, key: string) => [string, any][]} */
const typesOf = (cldr, file, key) => Object.entries(cldr.json(`cldr-bcp47/bcp47/${file}.json`).keyword.u[key]).filter(([name, type]) => name[0] !== "_" && !type["_deprecated"]);

/** @type {import("../pack.mjs").Section[]} */
export default [
  {
    name: "regions",
    shared(cldr) {
      const { minDays, firstDay, weekendStart, weekendEnd } = cldr.supplemental("weekData").weekData;
      const numbered = (/** @type {any} */ days) => byRegion(days, (day) => DAYS.indexOf(day) + 1);
      return {
        minimalDays: byRegion(minDays, Number),
        firstDay: numbered(firstDay),
        weekendStart: numbered(weekendStart),
        weekendEnd: numbered(weekendEnd),
        hourCycle: byRegion(cldr.supplemental("timeData").timeData, (time) => HOUR_CYCLES[time["_preferred"]]),
        calendars: byRegion(cldr.supplemental("calendarPreferenceData").calendarPreferenceData, (names) => names.map((/** @type {string} */ name) => name.replace("gregorian", "gregory"))),
        rightToLeft: Object.entries(cldr.json("cldr-core/scriptMetadata.json").scriptMetadata).filter(([, script]) => script.rtl === "YES").map(([name]) => name),
      };
    },
  },
  {
    name: "zones-by-region",
    shared(cldr) {
      const zones = typesOf(cldr, "timezone", "tz").map(([code, zone]) => ({ name: zone["_alias"].split(" ")[0], region: zone["_region"] ?? code.slice(0, 2).toUpperCase() }));
      /** @type {Record<string, string[]>} */
      const regions = {};
      for (const { name, region } of zones.filter((zone) => /^(?!Etc).*\//.test(zone.name))) regions[region] = [...(regions[region] ?? []), name].sort();
      return regions;
    },
  },
  {
    name: "keyword-aliases",
    shared(cldr) {
      const keys = ["calendar", "collation", "measure", "number", "timezone"].flatMap((file) => Object.entries(cldr.json(`cldr-bcp47/bcp47/${file}.json`).keyword.u));
      const aliases = keys.flatMap(([key, types]) =>
        Object.entries(types).flatMap(([name, type]) => (type["_preferred"] ? [name] : (type["_alias"]?.toLowerCase().split(" ") ?? [])).map((/** @type {string} */ alias) => [`${key}-${alias}`, type["_preferred"] ?? name])),
      );
      return Object.fromEntries(aliases.filter(([alias]) => /^\w\w(?:-[a-z\d]{3,8})+$/.test(alias)));
    },
  },
  { name: "calendar-names", shared: (cldr) => typesOf(cldr, "calendar", "ca").map(([name]) => name).sort() },
  {
    name: "currency-codes",
    shared: (cldr) => [...new Set([...Object.values(cldr.supplemental("currencyData").currencyData.region).flatMap(legalTenders), ...OTHER_CURRENCIES])],
  },
];
