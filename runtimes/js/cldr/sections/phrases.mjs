// The patterns of lists and of relative times, and the names that Intl.DisplayNames gives.

import { distinctForms, membersAfter } from "./numbers.mjs";

const TIME_UNITS = ["year", "quarter", "month", "week", "day", "hour", "minute", "second"];
/** ECMA-402's fields of dates, with CLDR's names for them. */
const FIELDS = { ...Object.fromEntries(["era", "weekday", ...TIME_UNITS].filter((name) => name !== "week").map((name) => [name, name])), weekOfYear: "week", dayPeriod: "dayperiod", timeZoneName: "zone" };
const SUFFIXES = { long: "", short: "-short", narrow: "-narrow" };

/** @type {(record: Record<string, any>, change: (value: any) => unknown) => Record<string, unknown>} */
const mapValues = (record, change) => Object.fromEntries(Object.entries(record).map(([key, value]) => [key, change(value)]));

/** @param {any} field */
const relativeTimes = (field) => ({
  ...membersAfter(field, "relative-type-"),
  ...mapValues(membersAfter(field, "relativeTime-type-"), (forms) => distinctForms(membersAfter(forms, "relativeTimePattern-count-"))),
});

/**
 * Names by code. A short name has CLDR's suffix.
 * @type {(kind: string) => import("../pack.mjs").Section}
 */
const namesOf = (kind) => ({
  name: `names-${kind}`,
  perLocale(cldr, locale) {
    const names = Object.entries(cldr.main("localenames", locale, kind)?.localeDisplayNames[kind] ?? {});
    return Object.fromEntries(names.filter(([code]) => !/-alt-(?!short$)|-menu-/.test(code)));
  },
});

/** @type {import("../pack.mjs").Section[]} */
export default [
  { name: "lists", perLocale: (cldr, locale) => membersAfter(cldr.main("misc", locale, "listPatterns").listPatterns, "listPattern-type-") },
  {
    name: "relative-times",
    perLocale(cldr, locale) {
      const { fields } = cldr.main("dates", locale, "dateFields").dates;
      return mapValues(SUFFIXES, (suffix) => Object.fromEntries(TIME_UNITS.map((unit) => [unit, relativeTimes(fields[unit + suffix])])));
    },
  },
  ...["languages", "scripts", "territories", "variants"].map(namesOf),
  {
    name: "names",
    perLocale(cldr, locale) {
      const { fields } = cldr.main("dates", locale, "dateFields").dates;
      const { localeDisplayPattern, types } = cldr.main("localenames", locale, "localeDisplayNames").localeDisplayNames;
      return {
        pattern: localeDisplayPattern.localePattern,
        separator: localeDisplayPattern.localeSeparator,
        calendars: { ...membersAfter(types?.calendar, ""), core: undefined },
        fields: mapValues(SUFFIXES, (suffix) => mapValues(FIELDS, (field) => fields[field + suffix].displayName)),
      };
    },
  },
];
