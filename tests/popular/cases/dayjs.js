import dayjs from "dayjs";
import timezone from "dayjs/plugin/timezone.js";
import utc from "dayjs/plugin/utc.js";

import { answer } from "./_shared.js";

dayjs.extend(utc);
dayjs.extend(timezone);

export default answer(() => [dayjs("2018-08-08").startOf("month").add(1, "day").format("YYYY-MM-DD ddd"), dayjs.utc("2024-07-01T12:00").tz("America/New_York").format(), dayjs.tz("2024-01-01 09:00", "Asia/Tokyo").toISOString()]);
