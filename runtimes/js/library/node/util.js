// Node's helpers. Nearly every package loads this, so the formatter and the rarer helpers load only when they are used.
"use strict";

const { checkSignal, checkType, wrongType, wrongValue } = require("../internal/errors.js");

/** @type {() => any} */
const formatter = () => require("../internal/inspect.js");
const types = () => require("./util/types.js");
const systemErrors = () => require("../util/system-errors.js");

/** @param {any[]} values */
const inspect = (...values) => formatter().inspect(...values);
inspect.custom = Symbol.for("nodejs.util.inspect.custom");
for (const name of ["colors", "styles", "defaultOptions"]) {
  Object.defineProperty(inspect, name, {
    get: () => formatter().inspect[name],
    set(value) {
      formatter().inspect[name] = value;
    },
  });
}

/** @param {Function} derived @param {Function} base */
function inherits(derived, base) {
  if (derived === undefined || derived === null) throw wrongType("ctor", "of type function", derived);
  if (base === undefined || base === null) throw wrongType("superCtor", "of type function", base);
  if (base.prototype === undefined) throw wrongType("superCtor.prototype", "of type object", base.prototype);
  Object.defineProperty(derived, "super_", { value: base, writable: true, configurable: true });
  Object.setPrototypeOf(derived.prototype, base.prototype);
}

/** @param {string} section @param {Function} [onFirstUse] */
function debuglog(section, onFirstUse) {
  const enabled = (process.env.NODE_DEBUG ?? "").toLowerCase().split(",").some((wanted) => new RegExp(`^${wanted.replace(/[^\w*]/g, "\\$&").replaceAll("*", ".*")}$`, "i").test(section));
  /** @param {unknown[]} values */
  const log = (...values) => void (enabled && console.error(`${section.toUpperCase()} ${process.pid}:`, formatter().format(...values)));
  /** @param {unknown[]} values */
  const first = (...values) => {
    const notify = onFirstUse;
    onFirstUse = undefined;
    notify?.(log);
    log(...values);
  };
  Object.assign(log, { enabled });
  return Object.assign(first, { enabled });
}

/** @param {any} stream */
function showsColors(stream) {
  const { FORCE_COLOR, NO_COLOR, NODE_DISABLE_COLORS, TERM } = process.env;
  if (FORCE_COLOR !== undefined) return ["", "1", "2", "3", "true"].includes(FORCE_COLOR);
  return Boolean(stream.isTTY) && (stream.getColorDepth ? stream.getColorDepth() > 2 : !NO_COLOR && !NODE_DISABLE_COLORS && TERM !== "dumb");
}

/** @param {string | string[]} format @param {string} text @param {{ validateStream?: boolean, stream?: any }} options */
function styleText(format, text, { validateStream = true, stream = process.stdout } = {}) {
  checkType("text", text, "string");
  checkType("options.validateStream", validateStream, "boolean");
  if (validateStream && !["write", "pipe", "getReader", "getWriter"].some((method) => typeof stream?.[method] === "function")) throw wrongType("stream", "an instance of ReadableStream, WritableStream, or Stream", stream);
  const { colors } = formatter().inspect;
  const codes = [format].flat().filter((style) => style !== "none").map((style) => {
    if (typeof style === "string" && colors[style]) return colors[style];
    throw wrongValue("format", style, `must be one of: ${Object.keys(colors).map((name) => `'${name}'`).join(", ")}`);
  });
  if (validateStream && !showsColors(stream)) return text;
  // Where a nested style ends, this one starts again. Bold and dim end together, and do not replace each other.
  for (const [on, off] of codes) text = text.replace(new RegExp(`\x1b\\[${off}m(?!$)`, "g"), `${on === 1 || on === 2 ? "$&" : ""}\x1b[${on}m`);
  return codes.reduceRight((inner, [on, off]) => `\x1b[${on}m${inner}\x1b[${off}m`, text);
}

/** @param {AbortSignal} signal @param {object} resource */
async function aborted(signal, resource) {
  checkSignal("signal", signal);
  if (Object(resource) !== resource) throw wrongType("resource", "of type object", resource);
  if (!signal.aborted) return new Promise((resolve) => require("../events/waiting.js").addAbortListener(signal, resolve));
}

/** @param {string | string[]} actual @param {string | string[]} expected */
function diff(actual, expected) {
  if (actual === expected) return [];
  for (const [name, value] of Object.entries({ actual, expected })) {
    if (Array.isArray(value)) value.forEach((item, index) => checkType(`${name}[${index}]`, item, "string"));
    else checkType(name, value, "string");
  }
  return require("../util/diff.js")(actual, expected);
}

/** @param {unknown[]} values */
function log(...values) {
  const [, month, day, , time] = new Date().toString().split(" ");
  console.log("%s - %s", `${Number(day)} ${month} ${time}`, formatter().format(...values));
}

module.exports = {
  ...require("../util/wrappers.js"),
  /** @type {(target: object, source: unknown) => object} */
  _extend: (target, source) => (typeof source === "object" ? Object.assign(target, source) : target),
  aborted,
  debug: debuglog,
  debuglog,
  diff,
  /** @param {unknown[]} values */
  format: (...values) => formatter().format(...values),
  /** @param {unknown[]} values */
  formatWithOptions: (...values) => formatter().formatWithOptions(...values),
  /** @param {unknown[]} values */
  getCallSites: (...values) => require("../util/call-sites.js")(values[0], values[1]),
  getSystemErrorMap: () => systemErrors().getSystemErrorMap(),
  /** @param {number} errno */
  getSystemErrorMessage: (errno) => systemErrors().describe(errno)[1],
  /** @param {number} errno */
  getSystemErrorName: (errno) => systemErrors().describe(errno)[0],
  inherits,
  inspect,
  isArray: Array.isArray,
  /** @type {(one: unknown, other: unknown) => boolean} */
  isDeepStrictEqual: (one, other) => require("../internal/comparisons.js").isDeepStrictEqual(one, other),
  log,
  /** @param {object} [config] */
  parseArgs: (config) => require("../util/parse-args.js")(config),
  /** @param {string} content */
  parseEnv: (content) => require("../util/parse-env.js")(content),
  /** @param {string} text */
  stripVTControlCharacters: (text) => formatter().stripVTControlCharacters(text),
  styleText,
  /** @param {unknown} text */
  toUSVString: (text) => `${text}`.toWellFormed(),
};

require("../internal/lazy-members.js")(module.exports, {
  MIMEParams: () => require("../util/mime.js").MIMEParams,
  MIMEType: () => require("../util/mime.js").MIMEType,
  TextDecoder: () => require("../web/encoding.js").TextDecoder,
  TextEncoder: () => require("../web/encoding.js").TextEncoder,
  types,
});

// Node 22 still has these.
/** @type {Record<string, (value: any) => boolean>} */
const LEGACY_TESTS = {
  isBoolean: (value) => typeof value === "boolean",
  isBuffer: (value) => Buffer.isBuffer(value),
  isDate: (value) => types().isDate(value),
  isError: (value) => value instanceof Error || Object.prototype.toString.call(value) === "[object Error]",
  isFunction: (value) => typeof value === "function",
  isNull: (value) => value === null,
  isNullOrUndefined: (value) => value === null || value === undefined,
  isNumber: (value) => typeof value === "number",
  isObject: (value) => typeof value === "object" && value !== null,
  isPrimitive: (value) => Object(value) !== value,
  isRegExp: (value) => types().isRegExp(value),
  isString: (value) => typeof value === "string",
  isSymbol: (value) => typeof value === "symbol",
  isUndefined: (value) => value === undefined,
};
Object.assign(module.exports, LEGACY_TESTS);
