// Decides who carries a request of Node's client: the host, whose pool is faster and which alone reaches other functions
// and the operator's proxy, or a socket of the function's own, which alone can do what some options ask.
"use strict";

const { unsupported, warnOnce } = require("../internal/errors.js");
const { connectsItself } = require("./agent.js");

/** Without these, a request would go elsewhere or trust another peer. */
const ESSENTIAL = { "http:": ["socketPath"], "https:": ["socketPath", "checkServerIdentity"] };
/** These usually only tune the connection, or guard it as --allow-host does. */
const TUNING = ["createConnection", "lookup", "localAddress", "localPort", "family", "blockList", "insecureHTTPParser", "maxHeaderSize"];

/**
 * Looks where the common proxy agents keep their proxy. The proxy-agent package chooses one for each URL.
 * @param {any} agent
 * @param {URL} url
 * @param {any} request
 */
function namesProxy(agent, url, request) {
  const proxy = agent?.proxy ?? agent?.proxyOptions ?? agent?.proxyUri ?? agent?.uri;
  if (proxy?.host || proxy?.hostname || proxy?.href || proxy?.url || (proxy && typeof proxy === "string")) return true;
  return Boolean(agent?.getProxyForUrl?.(url.origin + request.path, request));
}

/**
 * Returns what must not be left out, if the host cannot do it.
 * @param {any} request
 * @param {any} options
 * @param {URL} url
 */
function essentialNeed(request, options, url) {
  if (request.method === "CONNECT" || request.hasHeader("upgrade")) return "A tunnel or an upgrade, as to WebSocket,";
  if (/^https?:/i.test(request.path) || namesProxy(request.agent, url, request)) return "A proxy";
  const name = ESSENTIAL[url.protocol === "https:" ? "https:" : "http:"].find((one) => options[one]);
  // Some clients pass Node's own check when they are given none.
  const isUsualCheck = name === "checkServerIdentity" && options[name] === require("../node/tls.js").checkServerIdentity;
  return name && !isUsualCheck ? `The request option ${name}` : undefined;
}

/**
 * Returns what else the host cannot do.
 * @param {any} request
 * @param {any} options
 * @param {URL} url
 */
function tuningNeed(request, options, url) {
  if (request.agent && connectsItself(request.agent)) return "An agent that makes or checks its own connections";
  if (url.protocol === "https:" && options.servername === "") return "An empty servername";
  if (url.protocol === "https:" && options.maxCachedSessions === 0) return "The agent option maxCachedSessions";
  const name = TUNING.find((one) => options[one]);
  return name && `The request option ${name}`;
}

/**
 * Whether a socket would reach what the host would. If not, this says once in the log what is left out.
 * @param {string} need
 * @param {URL} url
 */
function socketCanServe(need, url) {
  if (require("../internal/native.js").group("httpClient").isDirect(url.origin)) return true;
  warnOnce(need, "has no effect on a call to another function, or on a request that the operator's proxy carries");
  return false;
}

/**
 * @param {any} request
 * @param {any} given the request's options
 * @param {URL} url
 */
function needsSocket(request, given, url) {
  const options = { ...given, ...request.agent?.options };
  const essential = essentialNeed(request, options, url);
  if (essential && url.hostname.endsWith(".function.internal")) throw unsupported(`${essential} in a call to another function`, "only plain requests reach functions");
  const tuning = essential ? undefined : tuningNeed(request, options, url);
  return tuning ? socketCanServe(tuning, url) : Boolean(essential);
}

module.exports = { needsSocket, socketCanServe };
