import { addBusinessDays, differenceInDays, format, formatDistance, parseISO } from "date-fns";
import { de } from "date-fns/locale/de";

import cases from "./_cases.cjs";

const day = parseISO("2024-02-28T12:00:00");

export default cases({
  format: () => [format(addBusinessDays(day, 3), "PPPP"), format(day, "PPPP", { locale: de })],
  distance: () => [formatDistance(day, parseISO("2020-01-01")), differenceInDays(day, parseISO("2023-02-28"))],
});
