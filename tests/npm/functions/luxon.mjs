import { DateTime, Duration, Info, Interval } from "luxon";

import cases from "./_cases.cjs";

const moment = DateTime.fromISO("2024-03-10T06:30:00Z", { zone: "America/New_York" });

export default cases({
  zones: () => [moment.toISO(), moment.plus({ hours: 1 }).toISO(), moment.setZone("Asia/Kathmandu").toRFC2822(), moment.offsetNameLong, moment.setZone("Nowhere").invalidReason],
  formats: () => ["en-US", "fr", "ja"].map((locale) => moment.setLocale(locale).toLocaleString(DateTime.DATETIME_FULL)),
  tokens: () => moment.setLocale("de").toFormat("cccc, d. LLLL yyyy ZZZZ"),
  parsing: () => DateTime.fromFormat("mai 25 1982", "LLLL dd yyyy", { locale: "fr", zone: "Europe/Paris" }).toISO(),
  relative: () => [moment.minus({ days: 3 }).toRelative({ base: moment, locale: "es" }), moment.plus({ days: 1 }).toRelativeCalendar({ base: moment, locale: "en" })],
  durations: () => [Duration.fromObject({ hours: 2, minutes: 7 }, { locale: "en" }).toHuman(), Interval.after(moment, { days: 1 }).length("hours")],
  names: () => [Info.months("long", { locale: "pl" }), Info.getStartOfWeek({ locale: "en-US" })],
});
