// AssertionError, which words a failed comparison if it is given no message.
"use strict";

const { checkType } = require("../internal/errors.js");

const STYLE = { compact: false, customInspect: false, depth: 1000, maxArrayLength: Infinity, showHidden: false, showProxy: false, sorted: true, getters: true };
/** How many unchanged lines in a row are shown, and how many lines of a value that is shown whole. */
const [CONTEXT_LINES, MOST_LINES] = [5, 50];

/** @type {Record<string, string>} */
const HEADINGS = {
  strictEqual: "Expected values to be strictly equal:",
  deepStrictEqual: "Expected values to be strictly deep-equal:",
  partialDeepStrictEqual: "Expected values to be partially and strictly deep-equal:",
  notStrictEqual: 'Expected "actual" to be strictly unequal to:',
  notDeepStrictEqual: 'Expected "actual" not to be strictly deep-equal to:',
};

/** Two errors' stacks always differ, so they are left out. @param {any} value @param {unknown} other */
function show(value, other) {
  if (value instanceof Error && other instanceof Error) {
    const copy = Object.assign(Object.create(Object.getPrototypeOf(value)), { ...value });
    for (const key of ["message", "cause"]) if (key in value) Object.defineProperty(copy, key, { value: Reflect.get(value, key) });
    value = Object.defineProperty(copy, "stack", { value: undefined });
  }
  return /** @type {string} */ (require("../internal/inspect.js").inspect(value, STYLE));
}

/** @param {string} text @param {number} most */
const clipped = (text, most) => (text.length > most ? `${text.slice(0, most - 3)}...` : text);

/** @param {string[]} ones @param {string[]} others @param {boolean} ignoresCommas */
function lineDiff(ones, others, ignoresCommas) {
  /** @type {(one: string, other: string) => boolean} */
  const same = (one, other) => one === other || (ignoresCommas && (`${one},` === other || one === `${other},`));
  const marked = require("../util/diff.js")(ones, others, same);
  let [lines, unchanged, hasSkipped] = [/** @type {string[]} */ ([]), /** @type {string[]} */ ([]), false];
  for (const [mark, line] of marked) {
    if (mark === 0) unchanged.push(`  ${line}`);
    else {
      const skips = unchanged.length > CONTEXT_LINES + 2;
      lines.push(...(skips ? [...unchanged.slice(0, CONTEXT_LINES), "...", ...unchanged.slice(-1)] : unchanged), `${mark > 0 ? "+" : "-"} ${line}`);
      [unchanged, hasSkipped] = [[], hasSkipped || skips];
    }
  }
  return `${hasSkipped ? "... Skipped lines\n" : ""}\n${[...lines, ...unchanged.slice(0, CONTEXT_LINES)].join("\n")}`;
}

/** @param {unknown} actual @param {unknown} expected @param {string} operator @param {string} [message] */
function difference(actual, expected, operator, message) {
  const [one, other] = [show(actual, expected), show(expected, actual)];
  const areObjects = Object(actual) === actual && typeof actual === typeof expected && expected !== null;
  const heading = message || (areObjects && operator === "strictEqual" ? 'Expected "actual" to be reference-equal to "expected":' : HEADINGS[operator]);
  const legend = `${heading}\n+ actual - expected\n`;
  if (!`${one}${other}`.includes("\n") && !(areObjects && typeof actual === "object")) {
    const quotes = 2 * [actual, expected].filter((value) => typeof value === "string").length;
    if (one.length + other.length - quotes <= 12 && !(actual === 0 && expected === 0)) return `${heading}\n\n${one} !== ${other}\n`;
    const at = quotes > 0 && one.length + other.length <= 80 ? one.split("").findIndex((character, index) => character !== other[index]) : -1;
    return `${legend}\n+ ${one}\n- ${other}${at >= 3 ? `\n${" ".repeat(at + 2)}^` : ""}\n`;
  }
  if (one !== other) return `${legend}${lineDiff(one.split("\n"), other.split("\n"), typeof actual === "object" && actual !== null)}\n`;
  const lines = one.split("\n");
  const same = message || "Values have same structure but are not reference-equal:";
  return lines.length > MOST_LINES ? `${same}\n... Skipped lines\n\n${lines.slice(0, MOST_LINES).join("\n")}\n...}\n` : `${same}\n\n${one}\n`;
}

/** @param {unknown} actual @param {unknown} expected @param {string} operator */
function wording(actual, expected, operator) {
  const one = show(actual, expected);
  if (operator === "notStrictEqual" || operator === "notDeepStrictEqual") {
    const heading = operator === "notStrictEqual" && Object(actual) === actual ? 'Expected "actual" not to be reference-equal to "expected":' : HEADINGS[operator];
    const lines = one.split("\n");
    if (lines.length === 1) return `${heading}${one.length > 5 ? "\n\n" : " "}${one}`;
    return `${heading}\n\n${(lines.length > MOST_LINES ? [...lines.slice(0, MOST_LINES - 4), "..."] : lines).join("\n")}\n`;
  }
  const other = show(expected, actual);
  if (operator === "notDeepEqual" && one === other) return clipped(`Expected "actual" not to be loosely deep-equal to:\n\n${one}`, 1024);
  const [first, second] = [clipped(one, 512), clipped(other, 512)];
  if (operator !== "deepEqual" && operator !== "notDeepEqual") return `${first} ${operator} ${second}`;
  const not = operator === "deepEqual" ? "" : "not ";
  return `Expected values ${not}to be loosely deep-equal:\n\n${first}\n\nshould ${not}loosely deep-equal\n\n${second}`;
}

module.exports = class AssertionError extends Error {
  /** @param {{ actual?: unknown, expected?: unknown, message?: any, operator?: any, stackStartFn?: Function }} options */
  constructor(options) {
    checkType("options", options, "object");
    const { actual, expected, message, operator } = options;
    const hasDiff = ["strictEqual", "deepStrictEqual", "partialDeepStrictEqual"].includes(operator);
    super(hasDiff ? difference(actual, expected, operator, message) : String(message ?? wording(actual, expected, operator)));
    Object.assign(this, { generatedMessage: !message, code: "ERR_ASSERTION", actual, expected, operator, diff: "simple" });
    // The stack names the code too.
    Object.defineProperty(this, "name", { value: "AssertionError [ERR_ASSERTION]", writable: true, configurable: true });
    Error.captureStackTrace(this, options.stackStartFn);
    this.name = "AssertionError";
  }

  toString() {
    return `${this.name} [${Reflect.get(this, "code")}]: ${this.message}`;
  }

  /** The message already shows the values. @param {number} _ @param {object} options */
  [Symbol.for("nodejs.util.inspect.custom")](_, options) {
    return require("../internal/inspect.js").inspect(this, { ...options, customInspect: false, depth: 0 });
  }
};
