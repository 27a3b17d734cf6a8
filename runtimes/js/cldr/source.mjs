// CLDR's npm packages, and which of their locales Node has.

import { existsSync, readFileSync } from "node:fs";
import path from "node:path";

/** ICU has the languages that CLDR covers to its basic level, and has kept these from before that rule. */
const BELOW_BASIC = `agq asa bas bem bez bm bo ccp ce cgg ckb dav dje dua dyo dz ebu ewo ff fur gsw guz gv haw jgo jmc kab kam kde khq ki kkj kl
  kln ksb ksf ksh kw lag lg lkt ln lrc lu luo luy mas mer mfe mg mgh mgo mua mzn naq nd nmg nnh nus nyn os prg rn rof rwk saq sbp se seh ses
  sg shi smn sn teo tok twq tzm vai vun wae xog yav yi zgh`.split(/\s+/);
const LEFT_OUT_OF_ICU = /^(?:und|ht|bal|(?:az|ha|ku|ms)-Arab|bm-Nkoo|en-Dsrt|en-Shaw|mn-Mong|mni-Mtei|sat-Deva|zh-Latn)\b|-[a-z]{5,}$/;
/** ICU's own tags, with the locales whose data they have. */
const ICU_ALIASES = { ars: "ar-SA", "no-NO": "no" };

export class Source {
  #modules;
  /** @type {Map<string, any>} */
  #files = new Map();

  /** @param {string} modules the folder that holds the packages */
  constructor(modules) {
    this.#modules = modules;
  }

  /**
   * Parses a file, such as `cldr-core/defaultContent.json`. The result is shared, so it must not be changed.
   * @param {string} file
   */
  json(file) {
    const whole = path.join(this.#modules, file);
    if (!this.#files.has(file)) this.#files.set(file, existsSync(whole) ? JSON.parse(readFileSync(whole, "utf8")) : undefined);
    return this.#files.get(file);
  }

  /** @param {string} file */
  text(file) {
    return readFileSync(path.join(this.#modules, file), "utf8");
  }

  /**
   * What a locale's file holds, if there is one.
   * @param {string} name the package, such as `numbers` for `cldr-numbers-full`
   * @param {string} locale
   * @param {string} file
   */
  main(name, locale, file) {
    return this.json(`cldr-${name}-full/main/${locale}/${file}.json`)?.main[locale];
  }

  /** @param {string} file */
  supplemental(file) {
    return this.json(`cldr-core/supplemental/${file}.json`).supplemental;
  }

  /** Frees the locales' files, which are too large to keep together. */
  forgetLocales() {
    for (const file of this.#files.keys()) if (file.includes("/main/")) this.#files.delete(file);
  }

  /**
   * Returns nothing for a child of the root.
   * @param {string} locale
   * @returns {string | undefined}
   */
  parentOf(locale) {
    const parent = this.supplemental("parentLocales").parentLocales.parentLocale[locale] ?? locale.replace(/-?[^-]+$/, "");
    return parent === "und" ? undefined : parent || undefined;
  }

  /** Each tag that Node has, with the locale whose files hold its data. */
  availableLocales() {
    const levels = this.json("cldr-core/coverageLevels.json").effectiveCoverageLevels;
    const likely = this.supplemental("likelySubtags").likelySubtags;
    const isInIcu = (/** @type {string} */ tag) => (tag.split("-")[0] in levels || BELOW_BASIC.includes(tag.split("-")[0])) && !LEFT_OUT_OF_ICU.test(tag);
    /** @type {Map<string, string>} */
    const locales = new Map(Object.entries(ICU_ALIASES));
    for (const tag of this.json("cldr-core/availableLocales.json").availableLocales.full.filter(isInIcu)) locales.set(tag, tag);
    for (const tag of this.json("cldr-core/defaultContent.json").defaultContent.filter(isInIcu).sort()) locales.set(tag, String(locales.get(tag.replace(/-[^-]+$/, ""))));
    // A tag without its script, such as zh-TW, stands for the likely script.
    for (const tag of Array.from(locales.keys())) {
      const [language, , region] = tag.split("-");
      const short = `${language}-${region}`;
      if (!region || locales.has(short)) continue;
      const script = (likely[short] ?? likely[language]).split("-")[1];
      locales.set(short, locales.get(`${language}-${script}-${region}`) ?? "und");
    }
    return new Map([...locales].sort(([one], [other]) => (one < other ? -1 : 1)));
  }
}
