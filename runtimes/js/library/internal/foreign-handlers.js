// Recognises exports that were written for another contract. It names only those that certainly cannot respond.
"use strict";

const HANDLERS = "export a function that takes a context and returns { status, body }, or an object with a fetch method";
const SIGNATURE = /^(?:async\b\s*)?(?:function\b\s*)?[\w$]*\s*\(\s*([\w$]+)\s*,\s*([\w$]+)\s*(?:,\s*[\w$]+\s*)?\)/;

/**
 * Says whether code does nothing with a variable but use properties other than the given ones.
 * @param {string} code
 * @param {string} name
 * @param {string} properties
 */
const usesOnlyOtherProperties = (code, name, properties) =>
  !new RegExp(`(?<![\\w$])${name.replaceAll("$", "\\$")}(?![\\w$])(?!\\s*\\??\\.\\s*(?!(?:${properties})\\b)\\w)`).test(code);

/**
 * A function of two parameters responds through its callback or `context.response`. Its result is ignored.
 * @param {Function} handler
 */
function kindBySource(handler) {
  const source = Function.prototype.toString.call(handler);
  const [signature, first, second] = SIGNATURE.exec(source) ?? [];
  if (!signature) return undefined;
  const code = source.slice(signature.length);
  const isMute = usesOnlyOtherProperties(code, first, "request|response") && usesOnlyOtherProperties(code, second, "call|apply|bind");
  if (!isMute || /\b(?:arguments|eval)\b/.test(code)) return undefined;
  if (/^(?:res|response|reply)$/.test(second)) return `a (${first}, ${second}) handler, as for Node's http server`;
  return /^_?event$/.test(first) && /\bstatusCode\b/.test(code) ? "an AWS Lambda handler" : undefined;
}

/**
 * Returns the reason why an export cannot be called as a function of Fission's contract, and what to do.
 * @param {any} value
 */
module.exports = function refusalOf(value) {
  const has = (/** @type {string} */ method) => typeof value?.[method] === "function";
  let kind;
  if (typeof value !== "function") kind = has("listen") ? "a server's app, such as Koa's" : undefined;
  else if (value.length === 3 && has("handle") && has("use")) kind = "an Express app or router";
  else if (/^class\b(?!\s*\()/.test(Function.prototype.toString.call(value))) kind = "a class";
  else kind = kindBySource(value);
  return kind && `the export is ${kind}, which the nodejs environment cannot call; ${HANDLERS}`;
};
