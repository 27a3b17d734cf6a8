// Each calendar's names and patterns, as library/intl/dates/locale.js describes them.

import { DateData } from "../ldml.mjs";

/** @typedef {import("../source.mjs").Source} Source */

const OTHER_CALENDARS = "buddhist chinese coptic dangi ethiopic ethiopic-amete-alem hebrew indian islamic iso8601 japanese persian roc".split(" ");
const STYLES = ["full", "long", "medium", "short"];
const WIDTHS = ["abbreviated", "wide", "narrow"];
const WEEKDAYS = ["sun", "mon", "tue", "wed", "thu", "fri", "sat"];
/** Intl has no option for weeks or quarters. */
const UNREACHABLE = /[wWQ]/;
/** The field that each pattern appends. */
const APPENDED = { Era: "era", Year: "year", Month: "month", "Day-Of-Week": "weekday", Day: "day", Hour: "hour", Minute: "minute", Second: "second", Timezone: "zone" };

/** @type {(data: DateData, formats: string[]) => Record<string, Record<string, string>>} */
function intervalsOf(data, formats) {
  /** @type {Record<string, Record<string, string>>} */
  const intervals = {};
  for (const layer of data.layers(...formats, "intervalFormats")) {
    for (const [skeleton, patterns] of Object.entries(layer).filter(([key]) => key !== "intervalFormatFallback")) {
      for (const letter of Object.keys(patterns).sort()) (intervals[skeleton] ??= {})[letter.replace("B", "a").replace("H", "h")] ??= patterns[letter];
    }
  }
  return intervals;
}

/** ICU looks for the `atTime` forms in the calendar itself, and then in the Gregorian one. @type {(data: DateData, calendar: string) => string[]} */
function joinersOf(data, calendar) {
  const generic = data.layers("calendars", "generic", "dateTimeFormats");
  const hasAtTime = (/** @type {string} */ name) => data.layers("calendars", name, "dateTimeFormats").some((layer) => !generic.includes(layer) && STYLES.some((style) => layer[style]?.atTime?.pattern));
  const form = hasAtTime(calendar) ? "atTime" : "dateTimeFormat";
  if (calendar === "gregorian" || (form !== "atTime" && hasAtTime("gregorian"))) return STYLES.map((style) => (data.value("atTimeJoiners") ?? data.gregorian["dateTimeFormats-atTime"].standard)[style]);
  return STYLES.map((style) => data.value("calendars", calendar, "dateTimeFormats", style, form, "pattern"));
}

/** @type {(data: DateData, calendar: string) => Record<string, unknown>} */
function patternsOf(data, calendar) {
  const base = ["calendars", calendar];
  const formats = [...base, "dateTimeFormats"];
  const owner = data.ownerOfStyles(calendar);
  const skeletons = new Set(data.layers(...formats, "availableFormats").flatMap((layer) => Object.keys(layer).sort()));
  const [available, appends] = [data.children(...formats, "availableFormats"), data.children(...formats, "appendItems")];
  return {
    dates: STYLES.map((style) => owner.value(...base, "dateFormats", style, "dateFormat", "pattern")),
    times: STYLES.map((style) => owner.value(...base, "timeFormats", style, "timeFormat", "pattern")),
    joiners: joinersOf(data, calendar),
    // The order settles ties.
    available: [...skeletons].filter((skeleton) => !UNREACHABLE.test(skeleton)).map((skeleton) => [skeleton, [available[skeleton]].flat()[0]]),
    appends: Object.fromEntries(Object.entries(APPENDED).map(([item, field]) => [field, appends[item]])),
    intervals: intervalsOf(data, formats),
    intervalFallback: data.value(...formats, "intervalFormats", "intervalFormatFallback"),
  };
}

/** @type {(data: DateData, calendar: string) => Record<string, unknown>} */
function namesOf(data, calendar) {
  const children = (/** @type {string[]} */ ...path) => data.children("calendars", calendar, ...path);
  const months = (/** @type {string} */ context) => WIDTHS.map((width) => Object.values(children("months", context, width)));
  const names = { eras: ["eraAbbr", "eraNames", "eraNarrow"].map((width) => children("eras", width)), months: months("format"), standaloneMonths: months("stand-alone") };
  // ICU finds few of the names for this calendar.
  if (calendar === "iso8601") return { eras: [{}, {}, {}], months: [[], [], names.months[2]], standaloneMonths: [names.standaloneMonths[0], [], names.standaloneMonths[2]] };
  if (calendar !== "chinese" && calendar !== "dangi") return names;
  const leap = (/** @type {string} */ context) => WIDTHS.map((width) => children("monthPatterns", context, width).leap);
  return {
    ...names,
    leapMonths: { numeric: children("monthPatterns", "numeric", "all").leap, months: leap("format"), standaloneMonths: leap("stand-alone") },
    years: Object.values(children("cyclicNameSets", "years", "format", "abbreviated")),
  };
}

/** The flexible day period of each hour, and whether noon has its own. @type {(cldr: Source, locale: string) => unknown} */
function dayPeriodRulesOf(cldr, locale) {
  const sets = cldr.supplemental("dayPeriods").dayPeriodRuleSet;
  while (locale && !sets[locale]) locale = locale.replace(/-?[^-]+$/, "");
  const rules = Object.entries(sets[locale] ?? sets.und);
  const covers = (/** @type {number} */ from, /** @type {number} */ before, /** @type {number} */ hour) => (from < before ? hour >= from && hour < before : hour >= from || hour < before);
  const hours = Array.from({ length: 24 }, (_, hour) => rules.find(([, rule]) => rule["_from"] && covers(parseInt(rule["_from"]), parseInt(rule["_before"]), hour))?.[0]);
  return { hours, hasNoon: rules.some(([period]) => period === "noon") };
}

/** @type {(cldr: Source, locale: string) => Record<string, unknown>} */
function gregorianOf(cldr, locale) {
  const data = DateData.of(cldr, locale);
  const base = ["calendars", "gregorian"];
  const weekdays = (/** @type {string} */ context) => WIDTHS.map((width) => data.children(...base, "days", context, width)).map((names) => WEEKDAYS.map((day) => names[day]));
  return {
    ...patternsOf(data, "gregorian"),
    ...namesOf(data, "gregorian"),
    weekdays: weekdays("format"),
    standaloneWeekdays: weekdays("stand-alone"),
    dayPeriods: WIDTHS.map((width) => data.gregorian.dayPeriods.format[width]),
    dayPeriodRules: dayPeriodRulesOf(cldr, locale),
    fieldNames: Object.fromEntries([...Object.values(APPENDED), "dayPeriod"].map((field) => [field, data.value("fields", field.toLowerCase(), "displayName")])),
    intervalJoiner: data.gregorian.dateTimeFormats.medium,
  };
}

/** What other calendars' sections are stored as changes to, for the latest locale. */
let latest = { locale: "", texts: new Map() };

/** @type {(cldr: Source, locale: string, calendar: string) => Record<string, unknown>} */
function changesOf(cldr, locale, calendar) {
  const data = DateData.of(cldr, locale);
  if (latest.locale !== locale) {
    const base = { ...namesOf(data, "gregorian"), ...patternsOf(data, "generic") };
    latest = { locale, texts: new Map(Object.entries(base).map(([key, value]) => [key, JSON.stringify(value)])) };
  }
  const members = Object.entries({ ...namesOf(data, calendar), ...patternsOf(data, calendar) });
  return Object.fromEntries(members.filter(([key, value]) => JSON.stringify(value) !== latest.texts.get(key)));
}

/** @type {import("../pack.mjs").Section[]} */
export default [
  { name: "dates", perLocale: gregorianOf },
  { name: "dates-generic", perLocale: (cldr, locale) => patternsOf(DateData.of(cldr, locale), "generic") },
  ...OTHER_CALENDARS.map((calendar) => ({ name: `dates-${calendar}`, perLocale: (/** @type {Source} */ cldr, /** @type {string} */ locale) => changesOf(cldr, locale, calendar) })),
  {
    name: "date-customs",
    perLocale(cldr, locale) {
      const [language, ...subtags] = locale.split("-");
      const likely = cldr.supplemental("likelySubtags").likelySubtags;
      const region = subtags.find((subtag) => subtag.length < 4) ?? (likely[locale] ?? likely[language]).split("-")[2];
      const [hours, calendars, weeks] = [cldr.supplemental("timeData").timeData, cldr.supplemental("calendarPreferenceData").calendarPreferenceData, cldr.supplemental("weekData").weekData];
      return {
        region,
        hourLetter: (hours[`${language}-${region}`] ?? hours[region] ?? { _preferred: "H" })["_preferred"],
        calendar: (calendars[region] ?? calendars["001"])[0].replace("gregorian", "gregory"),
        firstWeekday: WEEKDAYS.indexOf(weeks.firstDay[region] ?? weeks.firstDay["001"]),
        leastDaysInWeek: Number(weeks.minDays[region] ?? weeks.minDays["001"]),
      };
    },
  },
  { name: "japanese-eras", shared: (cldr) => Object.values(cldr.supplemental("calendarData").calendarData.japanese.eras).map((era) => era["_start"].split("-").map(Number)) },
];
