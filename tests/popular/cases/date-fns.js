import { addMonths, format, formatDistance, intlFormat, parseISO } from "date-fns";
import { de } from "date-fns/locale/de";

import { answer } from "./_shared.js";

export default answer(() => {
  const day = parseISO("2024-01-31T10:00:00Z");
  return [format(addMonths(day, 1), "PPPP", { locale: de }), formatDistance(day, new Date(0)), intlFormat(day, { dateStyle: "long" }, { locale: "fr" })];
});
