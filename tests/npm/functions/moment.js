const moment = require("moment");

module.exports = require("./_cases.cjs")({
  arithmetic: () => moment.utc("2024-01-31T10:00:00+02:00").add(1, "month").format("dddd, MMMM Do YYYY, h:mm a"),
  durations: () => [moment.duration(90, "minutes").humanize(), moment.utc("2024-03-01").diff("2023-03-01T00:00Z", "days")],
  // Moment computes the name of the locale's module.
  locale: () => moment.utc("2024-08-05").locale("fr").format("LLLL"),
});
