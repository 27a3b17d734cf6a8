// Decides who carries a request of Node's client: the host, whose pool is faster and which alone reaches other functions
// and the operator's proxy, or a socket of the function's own, which alone can do what some options ask.
"use strict";

const { unsupported, warnOnce } = require("../internal/errors.js");
const { connectsItself } = require("./agent.js");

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
  if (options.socketPath) return "The request option socketPath";
  if (url.protocol !== "https:") return undefined;
  // Some clients pass Node's own check when they are given none, and some packages replace the module's.
  const check = options.checkServerIdentity ?? require("../internal/native.js").requireFor("")("node:tls").checkServerIdentity;
  return check === require("../tls/identity.js").checkServerIdentity ? undefined : "A custom checkServerIdentity";
}

/**
 * Returns what else the host cannot do.
 * @param {any} request
 * @param {any} options
 * @param {URL} url
 */
function tuningNeed(request, options, url) {
  if (request.agent && connectsItself(request.agent)) return "An agent that makes or checks its own connections";
  const name = TUNING.find((one) => options[one]);
  if (name) return `The request option ${name}`;
  return url.protocol === "https:" ? handshakeNeed(options) : undefined;
}

/** Returns what the host's handshake would leave out. @param {any} options */
function handshakeNeed(options) {
  if (options.servername === "") return "An empty servername";
  if (options.maxCachedSessions === 0) return "The agent option maxCachedSessions";
  if (options.requestOCSP) return "The request option requestOCSP";
  if (options.ALPNProtocols && !/^(?:h2,)?http\/1\.1$/.test(String(options.ALPNProtocols))) return "The request option ALPNProtocols";
  const { SecureContext, defaults } = require("../tls/context.js");
  const ciphers = options.secureContext ? SecureContext.contentsOf(options).ciphers : options.ciphers || defaults.ciphers;
  return ciphers && "A list of ciphers";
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
