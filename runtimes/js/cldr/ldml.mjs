// Reads the `dates` element of CLDR's XML. Unlike the JSON, it tells which ancestor gives each value, and ICU's choices depend on that.

/**
 * An element's children by `type`, `id` or `request`, or else by name. A leaf is its text, and an alias is the path that it points to.
 * @typedef {{ [key: string]: any, alias?: string[] }} Element
 */

const TAG = /<(\/?)(\w+)([^>]*?)(?:(\/)>|>(?:([^<]*)<\/\2>)?)/g;
/** ICU leaves out alternative forms, and values that too few translators have confirmed. */
const LEFT_OUT = / (?:alt=|count=|draft="(?:unconfirmed|provisional))/;
const INHERITED = "↑↑↑";
/** @type {Record<string, string>} */
const ENTITIES = { amp: "&", apos: "'", gt: ">", lt: "<", quot: '"' };

/** @type {(name: string, attributes: string) => string} */
function keyOf(name, attributes) {
  const key = /\b(?:type|id|request)=["']([^"']+)/.exec(attributes)?.[1] ?? name;
  if (attributes.includes("yeartype=")) return `${key}-leap`;
  // An alias spells out this element's default type.
  return name === "dateTimeFormat" && key === "standard" ? name : key;
}

/** @type {(path: string[], relative: string) => string[]} */
function followPath(path, relative) {
  const target = [...path];
  for (const step of relative.split("/")) {
    if (step === "..") target.pop();
    else target.push(keyOf(step.replace(/\[.*/, ""), step));
  }
  return target;
}

/** @param {string} xml */
function parse(xml) {
  /** @type {Element[]} */
  const open = [{}];
  /** @type {string[]} */
  const path = [];
  const dates = xml.slice(xml.indexOf("<dates>") + "<dates>".length, Math.max(xml.indexOf("</dates>"), 0));
  for (const [, isEnd, name, attributes, isEmpty, text] of dates.replace(/<!--.*?-->|<relative(\w*) .*?<\/relative\1>/gs, "").matchAll(TAG)) {
    const parent = open[path.length];
    if (isEnd) path.pop();
    else if (name === "alias") parent.alias = followPath(path, attributes.replace(/.*path="(.*)".*/, "$1"));
    else if (text === undefined && !isEmpty) open[path.push(keyOf(name, attributes))] = parent[keyOf(name, attributes)] = {};
    else if (text && text !== INHERITED && !LEFT_OUT.test(attributes)) {
      const value = text.replace(/&(\w+);/g, (_, entity) => ENTITIES[entity]);
      const numbers = / numbers="(.*?)"/.exec(attributes)?.[1];
      parent[keyOf(name, attributes)] = numbers ? [value, numbers] : value;
    }
  }
  return open[0];
}

/** Takes the JSON's patterns for hours with a zone and for intervals. @type {(formats: Element, latest: any) => void} */
function mendFormats({ availableFormats, intervalFormats = {} }, latest) {
  if (availableFormats) availableFormats.Hv = latest.availableFormats.Hv;
  for (const [skeleton, patterns] of Object.entries(intervalFormats).filter(([key]) => key !== "intervalFormatFallback")) {
    for (const letter of Object.keys(patterns)) patterns[letter] = latest.intervalFormats[skeleton]?.[letter] ?? patterns[letter];
  }
}

/**
 * The XML is of CLDR 48.0, while Node and the JSON have the patterns that later releases mended. The JSON has only two calendars.
 * @type {(cldr: import("./source.mjs").Source, locale: string) => Element}
 */
function read(cldr, locale) {
  const dates = parse(cldr.text(`cldr/3rdparty/cldr/common/main/${locale === "und" ? "root" : locale.replaceAll("-", "_")}.xml`));
  const latest = (/** @type {string} */ calendar) => cldr.main("dates", locale, `ca-${calendar}`).dates.calendars[calendar];
  for (const [calendar, { dateTimeFormats: formats = {} }] of Object.entries(dates.calendars ?? {})) {
    if (calendar === "gregorian" || calendar === "generic") mendFormats(formats, latest(calendar).dateTimeFormats);
    else if (formats.availableFormats?.Hv?.includes("'h'")) formats.availableFormats.Hv = latest("generic").dateTimeFormats.availableFormats.Hv;
  }
  const hasAtTime = Object.values(dates.calendars?.gregorian?.dateTimeFormats ?? {}).some((style) => style.atTime?.pattern);
  return hasAtTime ? { ...dates, atTimeJoiners: latest("gregorian")["dateTimeFormats-atTime"].standard } : dates;
}

/** @type {(calendar: Element) => boolean} */
function hasStyles({ dateFormats = {}, timeFormats = {}, dateTimeFormats = {} }) {
  return [dateFormats, timeFormats, dateTimeFormats].flatMap(Object.values).some((style) => (style.dateFormat ?? style.timeFormat ?? style.dateTimeFormat)?.pattern);
}

/** The parsed files of the latest locale and its ancestors. @type {Map<string, Element>} */
let parsed = new Map();

export class DateData {
  #chain;

  /**
   * @param {Element[]} chain from a locale to the root
   * @param {any} gregorian the JSON's Gregorian calendar, for values whose ancestry does not matter
   */
  constructor(chain, gregorian) {
    this.#chain = chain;
    this.gregorian = gregorian;
  }

  /** @type {(cldr: import("./source.mjs").Source, locale: string) => DateData} */
  static of(cldr, locale) {
    const names = [];
    for (let name = /** @type {string | undefined} */ (locale); name; name = cldr.parentOf(name)) names.push(name);
    parsed = new Map([...names, "und"].map((name) => [name, parsed.get(name) ?? read(cldr, name)]));
    return new DateData([...parsed.values()], cldr.main("dates", locale, "ca-gregorian").dates.calendars.gregorian);
  }

  /**
   * What the locale, its ancestors and the root's aliases have at a path, nearest first.
   * @param {string[]} path
   * @returns {any[]}
   */
  layers(...path) {
    return this.#chain.flatMap((element) => {
      for (let depth = 0; element; depth++) {
        if (element.alias) return this.layers(...element.alias, ...path.slice(depth));
        if (depth === path.length) return [element];
        element = element[path[depth]];
      }
      return [];
    });
  }

  /**
   * ICU keeps a calendar's styles together, as they resolve in the nearest locale that changes any of them.
   * @param {string} calendar
   * @returns {DateData}
   */
  ownerOfStyles(calendar) {
    const index = this.#chain.findIndex((dates) => hasStyles(dates.calendars?.[calendar] ?? {}));
    if (index < 0) return this.ownerOfStyles(this.#chain.at(-1)?.calendars[calendar].dateFormats.alias[1]);
    return new DateData(this.#chain.slice(index), this.gregorian);
  }

  /** @param {string[]} path */
  value(...path) {
    return this.layers(...path)[0];
  }

  /**
   * The nearest value of each child.
   * @param {string[]} path
   * @returns {Record<string, any>}
   */
  children(...path) {
    return Object.assign({}, ...this.layers(...path).reverse());
  }
}
