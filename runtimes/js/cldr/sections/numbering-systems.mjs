// The digits of each numbering system, and each locale's default system and decimal signs.

import { beyondLatin, otherSystems } from "../other-systems.mjs";

/** @type {import("../pack.mjs").Section[]} */
export default [
  {
    name: "digits",
    shared(cldr) {
      const systems = Object.entries(cldr.supplemental("numberingSystems").numberingSystems);
      return Object.fromEntries(systems.filter(([, system]) => system["_type"] === "numeric").map(([name, system]) => [name, system["_digits"]]));
    },
  },
  {
    name: "symbols",
    perLocale(cldr, locale) {
      const { numbers } = cldr.main("numbers", locale, "numbers");
      const systems = Object.keys(numbers).flatMap((key) => /^symbols-numberSystem-(\w+)$/.exec(key)?.[1] ?? []);
      const others = Object.entries(otherSystems(cldr, locale)).map(([system, { symbols }]) => [system, symbols]);
      const own = systems.map((system) => [system, numbers[`symbols-numberSystem-${system}`]]);
      return { system: numbers.defaultNumberingSystem, symbols: beyondLatin(Object.fromEntries([...others, ...own])) };
    },
  },
];
