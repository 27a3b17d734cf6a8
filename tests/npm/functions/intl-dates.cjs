// Intl.DateTimeFormat and Date's `toLocale…String` methods.
const { probes } = require("./_cases.cjs");

const WINTER = Date.UTC(2024, 0, 5, 3, 4, 5, 67);
const SUMMER = Date.UTC(2023, 6, 28, 12);
const [MINUTE, HOUR, DAY] = [60_000, 3_600_000, 86_400_000];
const LOCALES = ["en-US", "en-GB", "de", "fr-CA", "es-MX", "ru", "ar-EG", "fa", "he", "hi", "th", "ja", "ko", "zh-TW", "vi"];
const STYLES = ["full", "long", "medium", "short"];
const ZONE_STYLES = ["short", "long", "shortOffset", "longOffset", "shortGeneric", "longGeneric"];
const [numeric, twoDigits] = ["numeric", "2-digit"];
const DATE = { year: numeric, month: "short", day: numeric };
const TIME = { hour: numeric, minute: twoDigits };

const formatter = (locale, options) => new Intl.DateTimeFormat(locale, { timeZone: "UTC", ...options });
const format = (locale, options, time = WINTER) => formatter(locale, options).format(time);
const everywhere = (...options) => LOCALES.map((locale) => options.map((each) => format(locale, each)).join(" | "));
const ranges = (options, ...lengths) => ["en", "de", "ja", "th"].map((locale) => lengths.map((length) => formatter(locale, options).formatRange(WINTER, WINTER + length)).join(" | "));
const zoneNames = (locale, timeZone) => [WINTER, SUMMER].flatMap((time) => ZONE_STYLES.map((timeZoneName) => formatter(locale, { timeZone, timeZoneName }).formatToParts(time).at(-1).value)).join();

function outcome(work) {
  try {
    return work();
  } catch (error) {
    return String(error);
  }
}

function withZone(zone, work) {
  const former = process.env.TZ;
  process.env.TZ = zone;
  try {
    return work();
  } finally {
    if (former === undefined) delete process.env.TZ;
    else process.env.TZ = former;
  }
}

module.exports = probes([
  () => everywhere({}, DATE, TIME, { ...DATE, ...TIME, month: "long", weekday: "long" }),
  () => everywhere(...STYLES.map((style) => ({ dateStyle: style, timeStyle: style }))),
  () => everywhere({ month: "long" }, { weekday: "narrow" }, { era: "long", year: twoDigits }, { year: numeric, day: numeric }),
  () => everywhere({ timeStyle: "short", hour12: true }, { hour: twoDigits, hour12: false }, { minute: numeric, second: numeric, fractionalSecondDigits: 2 }),
  () => ["h11", "h12", "h23", "h24"].flatMap((cycle) => [format("en", { ...TIME, hourCycle: cycle }, 0), format(`de-u-hc-${cycle}`, { timeStyle: "medium" }, 0)]),
  () => ["en", "de", "zh"].map((locale) => [0, 7, 12, 12.5, 19, 22].map((hours) => format(locale, { ...TIME, hour12: true, dayPeriod: "long" }, hours * HOUR)).join()),
  () => [format("en-u-nu-thai", DATE), format("ar-EG", { ...DATE, numberingSystem: "latn" }), format("ff-Adlm", TIME), format("haw", { dateStyle: "short" })],
  () => [-8.64e15, -62_198_755_200_000, -1e13, -0.5, 951_782_400_000, 8.64e15].map((time) => format("en", { ...DATE, ...TIME, era: "short" }, time)),
  () => Intl.supportedValuesOf("calendar").map((calendar) => [WINTER, Date.UTC(2023, 2, 25)].map((time) => format("en", { calendar, dateStyle: "long" }, time)).join(" | ")),
  () => [format("ja-u-ca-japanese", DATE, Date.UTC(2019, 4, 1)), format("ja-u-ca-japanese", DATE, Date.UTC(2019, 3, 30)), format("en-u-ca-roc", DATE, -2e13)],
  () => [format("he-u-ca-hebrew", { dateStyle: "full", timeStyle: "short" }, Date.UTC(2020, 2, 11)), format("zh-u-ca-chinese", { dateStyle: "full" }), formatter("en-u-ca-chinese", DATE).formatToParts(WINTER)],

  () => ["UTC", "America/Los_Angeles", "America/Phoenix", "Europe/London", "Europe/Dublin", "Asia/Kolkata", "Australia/Lord_Howe", "Etc/GMT+5", "-03:30"].map((zone) => zoneNames("en", zone)),
  () => ["en-GB", "de", "fi", "pt"].flatMap((locale) => [zoneNames(locale, "Europe/Berlin"), zoneNames(locale, "America/Mexico_City")]),
  () => [-1, 0].map((before) => format("en", { timeZone: "America/New_York", timeStyle: "full" }, Date.UTC(2024, 10, 3, 6) + before)),
  () => format("en", { timeZone: "America/New_York", timeStyle: "full" }, Date.UTC(1880, 0)),
  () => ["utc", "Etc/GMT", "asia/kolkata", "US/Eastern", "PST", "+0530", "-00", "+24:00", "Mars/Base", "", null].map((timeZone) => outcome(() => formatter("en", { timeZone }).resolvedOptions().timeZone)),
  () => ["Asia/Tokyo", "Europe/Kyiv"].map((zone) => withZone(zone, () => [new Date(WINTER).toLocaleString("en"), Intl.DateTimeFormat().resolvedOptions().timeZone])),
  () => ["UTC", "Europe/Kyiv", "Etc/GMT+5"].map((zone) => withZone(zone, () => [String(new Date(0)), new Date(SUMMER).toTimeString(), String(new Date(NaN))])),

  () => ranges(DATE, HOUR, DAY, 40 * DAY, 400 * DAY),
  () => ranges(TIME, 1, MINUTE, 10 * HOUR, DAY),
  () => ranges({ month: "long", day: numeric }, DAY, 400 * DAY, -DAY),
  () => ranges({ dateStyle: "medium", timeStyle: "medium" }, 1000, DAY),
  () => [0, HOUR].map((length) => formatter("en", { ...DATE, ...TIME }).formatRangeToParts(WINTER, WINTER + length)),

  () => [format("en", TIME), formatter("en", TIME).formatToParts(WINTER)].map((value) => encodeURI(JSON.stringify(value))),
  () => [{}, TIME, { timeStyle: "long", hour12: false }, { weekday: "short", era: "narrow", fractionalSecondDigits: 1 }].map((options) => formatter("en-GB", options).resolvedOptions()),
  () => [{}, { hour12: false }, { calendar: "roc" }, { numberingSystem: "thai" }].map((options) => formatter("de-u-ca-indian-hc-h11-nu-deva", { ...TIME, ...options }).resolvedOptions()),
  () => ["toLocaleString", "toLocaleDateString", "toLocaleTimeString"].map((method) => [{}, { month: "long" }, TIME, { timeStyle: "short" }, { hour: "long" }].map((options) => outcome(() => new Date(WINTER)[method]("en", { timeZone: "UTC", ...options })))),
  () => [{ dateStyle: "long", day: numeric }, { month: "wide" }, { calendar: "x" }, { fractionalSecondDigits: 4 }].map((options) => outcome(() => formatter("en", options))),
  () => [(it) => it.format(NaN), (it) => it.formatToParts(9e15), (it) => it.formatRange(1), (it) => it.formatRange(1, "x")].map((use) => outcome(() => use(formatter("en")))),
  () => [Intl.DateTimeFormat("en") instanceof Intl.DateTimeFormat, String(formatter("en")), [0, DAY].map(formatter("sv").format), Intl.DateTimeFormat.supportedLocalesOf(["de-AT", "xx"])],
  () => {
    const read = [];
    void new Intl.DateTimeFormat("en", new Proxy({}, { get: (_, name) => void read.push(name) }));
    return read;
  },
]);
