// Reads from a function's source which arguments it expects, as far as that shows.
"use strict";

/** @typedef {"fission" | "node" | "lambda"} Kind */

/** The members that only Node's response has, of all that a second argument may be. */
const OF_RESPONSE = "end|write|writeHead|setHeader|statusCode|status|send|json|redirect|sendStatus|sendFile|set";
/** The fields that only Lambda's event has, of all that a first argument may be. */
const OF_EVENT = "\\b(?:rawPath|rawQueryString|httpMethod|queryStringParameters|pathParameters|isBase64Encoded|routeKey)\\b";
const PARAMETERS = /^(?:async\b\s*)?(?:([\w$]+)\s*=>|(?:function\b\s*)?[\w$]*\s*\(\s*(\{[^)]*\}|[\w$]+)?[^,)]*(?:,\s*([\w$]+))?[^)]*\))/;

/** @param {string} name */
const variable = (name) => `(?<![\\w$]|[^.]\\.)${name.replaceAll("$", "\\$")}(?![\\w$])`;

/** @param {Function} handler */
function read(handler) {
  const source = Function.prototype.toString.call(handler);
  const [head = "", only, first = only ?? "", second = ""] = PARAMETERS.exec(source) ?? [];
  const code = source.slice(head.length);
  /** @type {(name: string, rest: string) => boolean} */
  const has = (name, rest) => /^[\w$]+$/.test(name) && new RegExp(`${variable(name)}\\s*${rest}`).test(code);
  return { first, second, code, has, callsSecond: has(second, "\\("), secondHasMembers: has(second, `\\.\\s*(?:${OF_RESPONSE})\\b`) };
}

/**
 * Whether a function shows that it is written for Fission's contract.
 * @param {Function} handler
 */
function showsFission(handler) {
  const { first, second, has, callsSecond, secondHasMembers } = read(handler);
  if (/^(?:context|ctx)$/.test(first)) return true;
  // If it is used both ways, one of the uses is an inner variable's, as in `new Promise((res) => res())`.
  const callsBack = callsSecond && !secondHasMembers;
  if (first.startsWith("{")) return /\b(?:request|response)\b/.test(first) || callsBack;
  return has(first, "\\??\\.\\s*(?:request|response)\\b") || callsBack || /^(?:callback|cb)$/.test(second);
}

/**
 * Whether a function gives a result as Fission's functions do. That alone is only a sign.
 * @param {Function} handler
 */
const givesStatus = (handler) => handler.length < 2 && /[{,]\s*status\s*(?::\s*\d|[,}])/.test(read(handler).code);

/**
 * Whether a function makes or starts a server, and so is not meant to be called for each request.
 * @param {Function} handler
 */
const makesServer = (handler) => handler.length < 2 && /\b(?:listen|createServer|express|[fF]astify|Koa|NestFactory\.create)\(/.test(read(handler).code) && !showsFission(handler) && !givesStatus(handler);

/**
 * Whether a function is a Fastify plugin, which is the form of an app that `fastify start` runs.
 * @param {Function} handler
 */
function isFastifyPlugin(handler) {
  const { first, second, has } = read(handler);
  const addsRoutes = has(first, "\\.\\s*(?:register|route|addHook|decorate|get|post)\\(");
  return Symbol.for("plugin-meta") in handler || (addsRoutes && (first === "fastify" || /^_?opt(?:ion)?s$/.test(second)));
}

/**
 * Whether a function is of Fission's form for WebSockets, `(ws, clients)`.
 * @param {Function} handler
 */
function takesSocket(handler) {
  const { first, second, has, secondHasMembers } = read(handler);
  if (handler.length > 2 || second === "clients") return handler.length === 2;
  if (/^(?:ws|(?:web)?socket|conn(?:ection)?)$/i.test(first)) return has(first, "\\.\\s*(?:(?:on|once|send|addEventListener)\\(|onmessage\\b)");
  // In minified code, a short name may be an inner variable's.
  const isDistinct = first.length > 2 && !secondHasMembers;
  return handler.length === 2 && (isDistinct || showsFission(handler)) && has(first, "\\.\\s*(?:(?:on|once|addEventListener)\\(\\s*.message\\b|onmessage\\b)");
}

/**
 * Returns the likeliest kind of a function, and whether Fission's is ruled out.
 * @param {any} handler
 * @param {string} name the name of its export
 * @returns {[kind: Kind, isCertain: boolean]}
 */
function kindOf(handler, name) {
  // These are the marks of a middy handler, and of an Express router.
  if (handler.before && handler.after && handler.onError) return ["lambda", true];
  if (handler.length === 3 && handler.handle && handler.use) return ["node", true];
  if (showsFission(handler)) return ["fission", true];
  const { first, second, code, has, callsSecond, secondHasMembers } = read(handler);
  const readsEvent = first.startsWith("{") ? new RegExp(OF_EVENT).test(first) : has(first, `\\??\\.\\s*${OF_EVENT}`);
  if (readsEvent && !givesStatus(handler)) return ["lambda", true];
  const isEvent = readsEvent || /^_?(?:event|evt)$/.test(first);
  const isNamedHandler = name.endsWith("andler");
  const takesContext = /context|ctx/i.test(second);
  // Lambda's context would displace the default of a second parameter.
  if (handler.length < 2 && second && !takesContext) return ["fission", true];
  if (handler.length < 2) return isEvent || (isNamedHandler && !givesStatus(handler)) ? ["lambda", false] : ["fission", true];
  if (isEvent || takesContext) return ["lambda", isEvent && takesContext];

  // An inner variable of the same name would spoil the evidence.
  const isShadowed = callsSecond || has(second, "\\)?\\s*=(?!=)");
  if (secondHasMembers) return ["node", !isShadowed && second.length > 2];
  const isResponse = /^_?(?:res|resp|response|reply|outgoing)$/i.test(second) || /^_?(?:req|request)$/.test(first);
  return [!isResponse && (isNamedHandler || /\bstatusCode\s*:/.test(code)) ? "lambda" : "node", false];
}

/**
 * Whether a Lambda handler reads a field that only payload 1.0 has, and none of 2.0's.
 * @param {Function} handler
 */
function expectsFirstPayload(handler) {
  const source = Function.prototype.toString.call(handler);
  return /\bhttpMethod\b/.test(source) && !/\b(?:rawPath|routeKey|version|http)\b/.test(source);
}

module.exports = { expectsFirstPayload, givesStatus, isFastifyPlugin, kindOf, makesServer, showsFission, takesSocket };
