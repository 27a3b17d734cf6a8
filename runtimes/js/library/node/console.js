// The console. Node's formatter is large, so plain strings and numbers go without it.
"use strict";

const { now } = require("../internal/globals.js");
const { print } = require("../internal/native.js");

/** @param {any[]} values */
function format(values) {
  const isPlain = values.every((value) => typeof value === "string" || typeof value === "boolean" || (typeof value === "number" && !Object.is(value, -0)));
  return isPlain && !(values.length > 1 && String(values[0]).includes("%")) ? values.join(" ") : require("../internal/inspect.js").format(...values);
}

/** @typedef {(text: string) => unknown} Write */

/** @param {number} milliseconds */
const duration = (milliseconds) => (milliseconds < 1000 ? `${Number(milliseconds.toFixed(3))}ms` : `${(milliseconds / 1000).toFixed(3)}s`);

/** @param {Write} toStdout @param {Write} toStderr @param {(values: unknown[]) => string} format */
function methods(toStdout, toStderr, format, groupIndentation = 2) {
  let indent = "";
  /** @type {Map<string, number>} */
  const counts = new Map();
  /** @type {Map<string, number>} */
  const timers = new Map();

  /** @type {(write: Write) => (...values: any[]) => void} */
  const printer = (write) => (...values) => void write(`${indent}${format(values).replaceAll("\n", `\n${indent}`)}\n`);
  const [log, error] = [printer(toStdout), printer(toStderr)];

  /** @param {...any} label */
  function group(...label) {
    if (label.length > 0) log(...label);
    indent += " ".repeat(groupIndentation);
  }

  /** @param {string} label @param {...any} values */
  function timeLog(label = "default", ...values) {
    const started = timers.get(label);
    if (started !== undefined) log("%s: %s", label, duration(now() - started), ...values);
  }

  return {
    log,
    info: log,
    debug: log,
    dirxml: log,
    /** @param {unknown} data @param {string[]} [columns] */
    table: (data, columns) => log(typeof data === "object" && data ? require("../internal/table.js")(data, columns) : data),
    // These act only on a terminal or in a debugger.
    clear() {},
    profile() {},
    profileEnd() {},
    timeStamp() {},
    error,
    warn: error,
    group,
    groupCollapsed: group,
    timeLog,
    /** @param {unknown} value @param {object} [options] */
    dir: (value, options) => log(require("../internal/inspect.js").inspect(value, { customInspect: false, ...options })),
    /** @param {...any} values */
    trace: (...values) => error(String(new Error(format(values)).stack).replace("Error", "Trace")),
    /** @param {unknown} condition @param {...any} values */
    assert(condition, ...values) {
      if (!condition) error(values.length > 0 ? `Assertion failed: ${format(values)}` : "Assertion failed");
    },
    groupEnd() {
      indent = indent.slice(groupIndentation);
    },
    count(label = "default") {
      log(`${label}: ${counts.set(label, (counts.get(label) ?? 0) + 1).get(label)}`);
    },
    countReset(label = "default") {
      counts.delete(label);
    },
    time(label = "default") {
      if (!timers.has(label)) timers.set(label, now());
    },
    timeEnd(label = "default") {
      timeLog(label);
      timers.delete(label);
    },
  };
}

class Console {
  /** @param {any} out a stream, or options that name two @param {any} [err] */
  constructor(out, err) {
    const { stdout, stderr = stdout, colorMode, inspectOptions, groupIndentation } = out.write ? { stdout: out, stderr: err } : out;
    const options = colorMode === true ? { colors: true, ...inspectOptions } : inspectOptions;
    const withOptions = (/** @type {unknown[]} */ values) => require("../internal/inspect.js").formatWithOptions(options, ...values);
    Object.assign(this, methods((text) => stdout.write(text), (text) => stderr.write(text), options ? withOptions : format, groupIndentation));
  }
}

module.exports = Object.assign(new Console({ write: print.bind(null, 1) }, { write: print.bind(null, 2) }), { Console });
