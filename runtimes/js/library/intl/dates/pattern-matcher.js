// Finds a locale's best pattern for a skeleton, by UTS 35's "Matching Skeletons" with ICU's choices.
"use strict";

const { fieldsOf, fill, replaceFields } = require("./patterns.js");
const { DAY_PERIOD, FRACTION, HOUR, KINDS, MINUTE, MONTH, SECOND, Skeleton, WEEKDAY, kindOf, maskOf, weightOf } = require("./skeletons.js");

/**
 * @typedef {InstanceType<typeof Skeleton>} Fields
 *
 * `isListed` tells that the locale gives the pattern for this skeleton, whose lengths may differ from the pattern's own.
 * @typedef {{ skeleton: Fields, base: string, pattern: string, isListed: boolean }} Candidate
 * @typedef {{ unlisted: string[], listed: [skeleton: string, pattern: string][], candidates?: Candidate[] }} Group
 * @typedef {{ skeleton: Fields, hourLetter: string, keepsHourLength: boolean }} Request
 */

const SINGLE_FIELDS = [..."GyMEdaHmsSv"];
const MISSING_FIELD = 0x1000;
const DATE_KINDS = (1 << DAY_PERIOD) - 1;
const SECOND_AND_FRACTION = (1 << SECOND) | (1 << FRACTION);
/** CLDR has no way to append a day period or a fraction, and no name for the latter. These are what ICU shows. */
const [DEFAULT_APPEND, FRACTION_NAME] = ["{0} ├{2}: {1}┤", "F14"];
/** The hour letters that count the same span of hours. @type {Record<string, string>} */
const SIBLING_HOURS = { h: "K", K: "h", H: "k", k: "H" };

/** Lists the candidates in the order that settles ties. @param {Group} group */
function candidatesOf({ unlisted, listed }) {
  /** @type {Map<string, Candidate>} */
  const candidates = new Map();
  const bases = new Set();
  for (const pattern of unlisted) {
    const skeleton = new Skeleton(pattern);
    const { base } = skeleton;
    if (!bases.has(base)) candidates.set(base + skeleton.weights, { skeleton, base, pattern, isListed: false });
    bases.add(base);
  }
  for (const [text, pattern] of listed) {
    const skeleton = new Skeleton(text);
    const { base } = skeleton;
    const former = candidates.get(base + skeleton.weights);
    if (former?.isListed && String(former.skeleton.fields) === String(skeleton.fields)) continue;
    candidates.set(base + skeleton.weights, { skeleton: former?.skeleton ?? skeleton, base, pattern, isListed: true });
  }
  return [...candidates.values()].sort((one, other) => one.base.charCodeAt(0) - other.base.charCodeAt(0));
}

/**
 * Gives a pattern's fields the letters and lengths that were asked for, except where the locale has chosen its own.
 * @type {(pattern: string, candidate: Candidate, request: Request) => string}
 */
function adjust(pattern, candidate, { skeleton, hourLetter, keepsHourLength }) {
  return replaceFields(pattern, (field) => {
    const kind = kindOf(field);
    if (kind === undefined || !skeleton.fields[kind]) return field;
    const wanted = skeleton.fields[kind];
    let length = wanted[0] === "E" ? Math.max(wanted.length, 3) : wanted.length;
    if (kind === MINUTE || kind === SECOND || (kind === HOUR && keepsHourLength)) length = field.length;
    else if (candidate.isListed && wanted[0] !== "c" && wanted[0] !== "e") {
      const changesForm = weightOf(field) > 0 !== skeleton.weights[kind] > 0;
      if (changesForm || candidate.skeleton.fields[kind].length === length) length = field.length;
    }
    const keepsLetter = kind === HOUR || kind === MONTH || kind === WEEKDAY || (KINDS[kind] === "year" && wanted[0] !== "Y");
    const isLocalHour = kind === HOUR && (wanted[0] === hourLetter || SIBLING_HOURS[wanted[0]] === hourLetter);
    return (isLocalHour ? hourLetter : keepsLetter ? field[0] : wanted[0]).repeat(length);
  });
}

class PatternMatcher {
  #data;
  #decimal;
  /** Patterns by the mask of their fields. Few groups are ever compared, so each is parsed on first use. @type {Map<number, Group>} */
  #groups = new Map();

  /**
   * @param {import("./locale.js").CalendarData} data
   * @param {() => string} decimal gives the sign that comes before a fraction of a second
   * @param {boolean} usesStyles whether the patterns of `dateStyle` and `timeStyle` are candidates too
   */
  constructor(data, decimal, usesStyles) {
    this.#data = data;
    this.#decimal = decimal;
    const styles = usesStyles ? [...data.times, ...data.dates].map((style) => (typeof style === "string" ? style : style[0])) : [];
    for (const field of SINGLE_FIELDS) this.#groupOf(field).unlisted.push(field);
    for (const pattern of styles) this.#groupOf(fieldsOf(pattern).join("")).unlisted.push(pattern);
    for (const entry of data.available) this.#groupOf(entry[0]).listed.push(entry);
  }

  /** @param {string} skeleton */
  #groupOf(skeleton) {
    const mask = maskOf(skeleton);
    let group = this.#groups.get(mask);
    if (!group) this.#groups.set(mask, (group = { unlisted: [], listed: [] }));
    return group;
  }

  /**
   * @param {string} text the skeleton
   * @param {string} hourLetter of the locale's own hour cycle
   * @param {boolean} keepsHourLength whether the locale's padding of hours wins over the skeleton's
   */
  bestPattern(text, hourLetter, keepsHourLength) {
    const skeleton = new Skeleton(text);
    const request = { skeleton, hourLetter, keepsHourLength };
    if (this.#groups.has(skeleton.mask)) return this.#assemble(request, skeleton.mask);
    const [date, time] = [this.#assemble(request, skeleton.mask & DATE_KINDS), this.#assemble(request, skeleton.mask & ~DATE_KINDS)];
    if (!date || !time) return date || time;
    const month = skeleton.fields[MONTH].length;
    const style = month === 4 ? (skeleton.fields[WEEKDAY] ? 0 : 1) : month === 3 ? 2 : 3;
    return fill(this.#data.joiners[style], time, date);
  }

  /**
   * The candidate that is most like some of a skeleton's fields, and has no others.
   * @param {Fields} wanted
   * @param {number} mask
   */
  #nearest({ weights }, mask) {
    // No difference of width outweighs a missing field.
    const whole = this.#groups.get(mask);
    const groups = whole ? [whole] : [...this.#groups].flatMap(([fields, group]) => (fields & ~mask ? [] : [group]));
    const candidates = groups.flatMap((group) => (group.candidates ??= candidatesOf(group)));
    let [best, least] = [candidates[0], Infinity];
    for (const candidate of candidates) {
      const { skeleton } = candidate;
      let distance = 0;
      for (let kind = 0; kind < weights.length; kind++) {
        if (mask & (1 << kind)) distance += skeleton.weights[kind] ? Math.abs(weights[kind] - skeleton.weights[kind]) : MISSING_FIELD;
      }
      if (distance < least || (distance === least && skeleton.mask < best.skeleton.mask)) [best, least] = [candidate, distance];
    }
    return best;
  }

  /**
   * Starts from the nearest pattern, and appends the one that is nearest to what it lacks. ICU drops any fields that remain.
   * @param {Request} request
   * @param {number} mask
   */
  #assemble(request, mask) {
    if (!mask) return "";
    const candidate = this.#nearest(request.skeleton, mask);
    let pattern = adjust(candidate.pattern, candidate, request);
    let missing = mask & ~candidate.skeleton.mask;
    if ((missing & SECOND_AND_FRACTION) === 1 << FRACTION && mask & (1 << SECOND)) {
      const fraction = this.#decimal() + request.skeleton.fields[FRACTION];
      pattern = replaceFields(pattern, (field) => (field[0] === "s" ? field + fraction : field));
      missing &= ~(1 << FRACTION);
    }
    if (!missing) return pattern;
    const addition = this.#nearest(request.skeleton, missing);
    const kind = KINDS[31 - Math.clz32(addition.skeleton.mask)];
    const name = this.#data.fieldNames[kind] ?? FRACTION_NAME;
    return fill(this.#data.appends[kind] ?? DEFAULT_APPEND, pattern, adjust(addition.pattern, addition, request), `'${name}'`);
  }
}

module.exports = { PatternMatcher };
