import i18next from "i18next";

import { answer } from "./_shared.js";

const resources = {
  en: { translation: { total: "{{sum, currency(USD)}} for {{names, list}}" } },
  pl: { translation: { file_one: "{{count}} plik", file_few: "{{count}} pliki", file_many: "{{count}} plików" } },
};

export default answer(async () => {
  const t = await i18next.init({ lng: "pl", fallbackLng: "en", resources });
  return [[1, 3, 5].map((count) => t("file", { count })), t("total", { sum: 1234.5, names: ["a", "b", "c"] })];
});
