// Intl.ListFormat.
"use strict";

const { tagClass } = require("./classes.js");
const { localeData } = require("./data.js");
const { canonicalizeLocaleList, hasOwnData, resolveLocale, supportedLocalesOf } = require("./locales.js");
const { checkMatcher, requireOptions, stringOption } = require("./options.js");

const OWNER = "Intl.ListFormat";
/** CLDR's names for the types. @type {Record<string, string>} */
const TYPES = { conjunction: "standard", disjunction: "or", unit: "unit" };
/** The languages that Node leaves out, as they have no lists of their own. */
const WITHOUT_LISTS = `agq ars asa bas bem bez bgc bho bm bo bua ce cgg ckb dav dje dua dyo ebu ewo guz gv haw jmc kab kam kde khq ki kkj kl kln ksb
  ksf kw lag lg lij lkt lmo ln lrc lu luo luy mas mer mfe mg mgh mgo mua mzn naq nd nds nmg nnh nqo nso nus nyn oc om pms prg raj rn rof rw rwk
  saq sat sbp seh ses sg shi smn sn st szl teo tn tok twq tyv tzm vai vmw vun xog yav za zgh`.split(/\s+/);

const isAvailable = (/** @type {string} */ locale) => hasOwnData(locale) && !locale.startsWith("ff-Latn") && !WITHOUT_LISTS.includes(locale.split("-")[0]);

/**
 * Spanish and Hebrew change their conjunctions to suit the word that follows.
 * @type {(language: string, joiner: string, next: string) => string}
 */
function suit(language, joiner, next) {
  if (language === "es" && joiner === " y " && /^(?:i|hi(?![ae]))/i.test(next)) return " e ";
  if (language === "es" && joiner === " o " && /^(?:h?o|8|11(?: |$))/i.test(next)) return " u ";
  return language === "he" && joiner === " \u05d5" && /^\P{Script=Hebrew}/u.test(next) ? `${joiner}-` : joiner;
}

class ListFormat {
  #resolved;
  /** @type {Record<string, string[]>} */
  #patterns;

  /**
   * @param {unknown} [locales]
   * @param {any} [options]
   */
  constructor(locales = undefined, options = undefined) {
    const requested = canonicalizeLocaleList(locales);
    options = requireOptions(options);
    checkMatcher(options, OWNER);
    const { locale, dataLocale } = resolveLocale(requested, {}, isAvailable);
    const type = stringOption(options, "type", Object.keys(TYPES), "conjunction", OWNER);
    const style = stringOption(options, "style", ["long", "short", "narrow"], "long", OWNER);
    const patterns = localeData("lists", dataLocale)[style === "long" ? TYPES[type] : `${TYPES[type]}-${style}`];
    this.#resolved = { locale, type, style };
    this.#patterns = Object.fromEntries(Object.entries(patterns).map(([place, pattern]) => [place, pattern.split(/\{[01]\}/)]));
  }

  /** @type {(locales: unknown, options?: unknown) => string[]} */
  static supportedLocalesOf(locales, options = undefined) {
    return supportedLocalesOf(OWNER, locales, options, isAvailable);
  }

  resolvedOptions() {
    return { ...this.#resolved };
  }

  /** @param {Iterable<unknown>} list */
  #parts(list = []) {
    /** @type {string[]} */
    const items = [];
    for (const item of list) {
      if (typeof item !== "string") throw new TypeError(`Iterable yielded ${String(item)} which is not a string`);
      items.push(item);
    }
    const language = this.#resolved.locale.split("-")[0];
    /** @type {{ type: string, value: string }[]} */
    const parts = [];
    let opening = "";
    const addLiteral = (/** @type {string} */ value) => {
      if (parts.at(-1)?.type === "literal") parts[parts.length - 1].value += value;
      else if (value) parts.push({ type: "literal", value });
    };
    // Each pattern joins the list so far to the next item.
    items.forEach((value, index) => {
      const isLast = index === items.length - 1;
      const [before, between, after] = index === 0 ? ["", "", ""] : this.#patterns[items.length === 2 ? 2 : index === 1 ? "start" : isLast ? "end" : "middle"];
      opening = before + opening;
      addLiteral(isLast ? suit(language, between, value) : between);
      if (value) parts.push({ type: "element", value });
      addLiteral(after);
    });
    return opening ? [{ type: "literal", value: opening }, ...parts] : parts;
  }

  /** @param {Iterable<unknown>} list */
  format(list) {
    return this.#parts(list).map((part) => part.value).join("");
  }

  /** @param {Iterable<unknown>} list */
  formatToParts(list) {
    return this.#parts(list);
  }
}

tagClass(ListFormat);

module.exports = { ListFormat };
