// Parses a command line.
"use strict";

const { checkType, labelled, wrongType, wrongValue } = require("../internal/errors.js");

/** @typedef {{ type: "string" | "boolean", short?: string, multiple?: boolean, default?: any }} Option */
/** @typedef {{ kind: string, index: number, name?: any, rawName?: any, value?: any, inlineValue?: boolean }} Token */

/** Inherited properties do not count, so that a polluted prototype changes nothing. @type {(object: any, key: string) => any} */
const own = (object, key) => (Object.hasOwn(object, key) ? object[key] : undefined);

/** @type {(kind: string, message: string) => Error} */
const refusal = (kind, message) => labelled(TypeError, `ERR_PARSE_ARGS_${kind}`, message);

/** @param {string} name @param {unknown} given @returns {Option} */
function checkedOption(name, given) {
  const path = `options.${name}`;
  checkType(path, given, "object");
  const [type, short, multiple, usual] = ["type", "short", "multiple", "default"].map((key) => own(given, key));
  if (type !== "string" && type !== "boolean") throw wrongType(`${path}.type`, "('string|boolean')", type);
  if (Object.hasOwn(Object(given), "short")) checkType(`${path}.short`, short, "string");
  if (short !== undefined && short.length !== 1) throw wrongValue(`${path}.short`, short, "must be a single character");
  if (Object.hasOwn(Object(given), "multiple")) checkType(`${path}.multiple`, multiple, "boolean");
  if (usual !== undefined) {
    if (!multiple) checkType(`${path}.default`, usual, type);
    else if (!Array.isArray(usual)) throw wrongType(`${path}.default`, "an instance of Array", usual);
    else usual.forEach((item, index) => checkType(`${path}.default[${index}]`, item, type));
  }
  return { type, short, multiple, default: usual };
}

/** @param {string[]} words @param {Map<string, Option>} options */
function tokenize(words, options) {
  /** @type {Token[]} */
  const tokens = [];
  let hasEnded = false;
  for (let at = 0; at < words.length; at++) {
    const [word, index] = [words[at], at];
    /** @type {(name: string, rawName: string, attached: string | undefined) => void} */
    const add = (name, rawName, attached) => {
      const takesNext = attached === undefined && options.get(name)?.type === "string" && (words[at + 1] ?? null) !== null;
      tokens.push({ kind: "option", name, rawName, index, value: takesNext ? words[++at] : attached, inlineValue: takesNext ? false : attached === undefined ? undefined : true });
    };
    if (hasEnded || !(word.length > 1) || word[0] !== "-") tokens.push({ kind: "positional", index, value: word });
    else if (word === "--") {
      hasEnded = true;
      tokens.push({ kind: "option-terminator", index });
    } else if (word[1] === "-") {
      const end = word.includes("=", 3) ? word.indexOf("=") : word.length;
      add(word.slice(2, end), word.slice(0, end), end < word.length ? word.slice(end + 1) : undefined);
    } else {
      // In a group of letters, the first that takes a value takes the rest.
      for (let place = 1; place < word.length; place++) {
        const [name, option] = [...options].find(([, { short }]) => short === word[place]) ?? [word[place], options.get(word[place])];
        const rest = (option?.type === "string" && word.slice(place + 1)) || undefined;
        add(name, `-${word[place]}`, rest);
        if (rest) break;
      }
    }
  }
  return tokens;
}

/** @param {Token} token @param {string} name @param {Option | undefined} option @param {boolean} allowsPositionals */
function checkUse({ rawName, value, inlineValue }, name, option, allowsPositionals) {
  if (!option) {
    const advice = `. To specify a positional argument starting with a '-', place it at the end of the command after '--', as in '-- ${JSON.stringify(rawName)}`;
    throw refusal("UNKNOWN_OPTION", `Unknown option '${rawName}'${allowsPositionals ? advice : ""}`);
  }
  const names = `${option.short ? `-${option.short}, ` : ""}--${name}`;
  if (option.type === "string" && typeof value !== "string") throw refusal("INVALID_OPTION_VALUE", `Option '${names} <value>' argument missing`);
  if (option.type === "boolean" && value !== undefined) throw refusal("INVALID_OPTION_VALUE", `Option '${names}' does not take an argument`);
  if (inlineValue === false && /^-./s.test(value)) {
    const example = rawName.startsWith("--") ? `'${rawName}=-XYZ'` : `'--${name}=-XYZ' or '${rawName}-XYZ'`;
    throw refusal("INVALID_OPTION_VALUE", `Option '${rawName}' argument is ambiguous.\nDid you forget to specify the option argument for '${rawName}'?\nTo specify an option argument starting with a dash use ${example}.`);
  }
}

module.exports = function parseArgs(config = {}) {
  const words = own(config, "args") ?? process.argv.slice(2);
  if (!Array.isArray(words)) throw wrongType("args", "an instance of Array", words);
  /** @type {(name: string, usual: boolean) => boolean} */
  const flag = (name, usual) => (checkType(name, own(config, name) ?? usual, "boolean"), own(config, name) ?? usual);
  const isStrict = flag("strict", true);
  const [allowsPositionals, wantsTokens, allowsNegative] = [flag("allowPositionals", !isStrict), flag("tokens", false), flag("allowNegative", false)];
  const given = own(config, "options") ?? {};
  checkType("options", given, "object");
  const options = new Map(Object.entries(given).map(([name, option]) => [name, checkedOption(name, option)]));

  const tokens = tokenize(words, options);
  const values = Object.create(null);
  const positionals = [];
  for (const token of tokens) {
    if (token.kind === "positional") {
      if (!allowsPositionals) throw refusal("UNEXPECTED_POSITIONAL", `Unexpected argument '${token.value}'. This command does not take positional arguments`);
      positionals.push(token.value);
    }
    if (token.kind !== "option") continue;
    const positive = allowsNegative && token.name.startsWith("no-") ? token.name.slice(3) : undefined;
    const known = !options.has(token.name) && options.get(positive)?.type === "boolean" ? positive : token.name;
    if (isStrict) checkUse(token, known, options.get(known), allowsPositionals);
    const isNegated = positive !== undefined && token.value === undefined;
    if (isNegated) token.name = positive;
    if (token.name === "__proto__") continue;
    const value = token.value ?? !isNegated;
    if (options.get(token.name)?.multiple) (values[token.name] ??= []).push(value);
    else values[token.name] = value;
  }
  for (const [name, option] of options) if (option.default !== undefined && name !== "__proto__") values[name] ??= option.default;
  return wantsTokens ? { values, positionals, tokens } : { values, positionals };
};
