// Intl.NumberFormat and Intl.PluralRules.
const { probes } = require("./_cases.cjs");

const LOCALES = ["en", "de", "de-CH", "fr", "es", "pt-BR", "ru", "pl", "sv", "nb-NO", "tr", "ar-EG", "he", "fa", "hi", "en-IN", "bn", "th", "ja", "zh-TW", "sw"];
const MODES = ["ceil", "floor", "expand", "trunc", "halfCeil", "halfFloor", "halfExpand", "halfTrunc", "halfEven"];

const formatted = (locale, options, values) => values.map(new Intl.NumberFormat(locale, options).format).join(" | ");
const everywhere = (options, ...values) => LOCALES.map((locale) => `${locale}: ${formatted(locale, options, values)}`).join("\n");
const each = (name, choices, options, ...values) => choices.map((choice) => formatted("en", { ...options, [name]: choice }, values));
const refusal = (work) => {
  try {
    return work();
  } catch (error) {
    return String(error);
  }
};

module.exports = probes([
  () => everywhere({}, 0, -0, 1234, -1234567.8915, NaN, Infinity),
  () => everywhere({ style: "percent", signDisplay: "exceptZero" }, 0.256, -12, 0),
  () => everywhere({ style: "currency", currency: "usd", currencySign: "accounting" }, 1234.5, -1),
  () => everywhere({ style: "currency", currency: "JPY", currencyDisplay: "name" }, 1, 2, 5),
  () => everywhere({ style: "unit", unit: "day", unitDisplay: "long" }, 1, 2, 5, 1.5),
  () => everywhere({ style: "unit", unit: "megabyte-per-second" }, 3),
  () => everywhere({ notation: "compact" }, 999, 1234, 999999, -1.5e10, 1e18),
  () => everywhere({ notation: "compact", compactDisplay: "long" }, 1000, 2e6),
  () => everywhere({ notation: "compact", style: "currency", currency: "EUR" }, 1234567),
  () => everywhere({ notation: "engineering" }, 0.00012345, 999999.9),
  () => each("currencyDisplay", ["symbol", "narrowSymbol", "code", "name"], { style: "currency", currency: "CAD" }, -1),
  () => each("unit", ["celsius", "percent", "kilometer-per-hour", "gram-per-acre"], { style: "unit", unitDisplay: "narrow" }, 5),
  () => each("numberingSystem", ["arab", "arabext", "thai", "hanidec", "mathbold", "roman"], {}, -1234.5),
  () => each("useGrouping", [true, false, "min2", "auto", 0, "false"], { minimumIntegerDigits: 3 }, 5, 1000, 10000),
  () => each("roundingMode", MODES, { maximumFractionDigits: 1 }, 1.25, -1.25, 1.35, 1.21, -0.01, 9.99),
  () => each("roundingIncrement", [5, 25, 5000], { minimumFractionDigits: 2, maximumFractionDigits: 2 }, 1.075, 76.13),
  () => each("roundingPriority", ["auto", "morePrecision", "lessPrecision"], { maximumFractionDigits: 1, minimumSignificantDigits: 3, maximumSignificantDigits: 3 }, 1, 1.2345, 9999.99),
  () => each("trailingZeroDisplay", ["auto", "stripIfInteger"], { minimumFractionDigits: 2 }, 1, 1.5),
  () => formatted("en", { maximumFractionDigits: 20 }, [1.005, 2n ** 80n, "12345678901234567890.123456789", " 0x1f ", "", "x", null, { valueOf: () => 7n }]),
  () => ["de", "ar-EG"].map((locale) => new Intl.NumberFormat(locale, { style: "currency", currency: "CHF", notation: "compact" }).formatToParts(-1234567)),
  () => [{}, { style: "currency", currency: "USD" }, { style: "unit", unit: "day", unitDisplay: "long" }, { notation: "compact" }].flatMap((options) =>
    ["en", "fr", "ja"].map((locale) => [[1, 5000], [-3, 5], [2, 2.0001]].map((range) => new Intl.NumberFormat(locale, options).formatRange(...range)))),
  () => new Intl.NumberFormat("de", { style: "currency", currency: "EUR" }).formatRangeToParts(3, 5),
  () => [{}, { notation: "compact" }, { style: "currency", currency: "kwd" }].map((options) => Intl.NumberFormat("th-u-ca-roc-nu-thai", options).resolvedOptions()),
  () => [{ style: "currency" }, { currency: "x" }, { unit: "furlong" }, { notation: "x" }, { minimumFractionDigits: 3, maximumFractionDigits: 1 }, { roundingIncrement: 3 }, null].map((options) =>
    refusal(() => new Intl.NumberFormat("en", options))),
  () => [[1], [NaN, 1]].map((range) => refusal(() => new Intl.NumberFormat().formatRange(...range))),
  () => ["cardinal", "ordinal"].flatMap((type) => [...LOCALES, "cy"].map((locale) => new Intl.PluralRules(locale, { type })).map((rules) =>
    [0, 1, 2, 3, 5, 11, 22, 1.5, 1e6].map((number) => rules.select(number)).join())),
  () => [new Intl.PluralRules("en", { minimumFractionDigits: 1 }).select(1), new Intl.PluralRules("sl").selectRange(102, 201), new Intl.PluralRules("ar-EG").resolvedOptions()],
]);
