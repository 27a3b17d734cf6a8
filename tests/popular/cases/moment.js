import moment from "moment";

import { answer } from "./_shared.js";

export default answer(() => {
  const day = moment.utc("2024-01-31T10:00:00Z");
  return [day.clone().add(1, "month").format("dddd, MMMM Do YYYY, h:mm a"), day.from("2020-01-01"), moment("12-25-1995", "MM-DD-YYYY").isoWeek(), moment.duration(90, "minutes")];
});
