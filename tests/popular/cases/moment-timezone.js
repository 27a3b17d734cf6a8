import moment from "moment-timezone";

import { answer } from "./_shared.js";

export default answer(() => [moment("2014-06-01T12:00:00Z").tz("America/Los_Angeles").format("ha z"), moment.tz("2024-03-31 02:30", "Europe/Berlin").format(), moment.tz.zone(moment.tz.guess()).utcOffset(0)]);
