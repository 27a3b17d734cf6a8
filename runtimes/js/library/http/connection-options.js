// Scission makes the connections. An option that would send a request elsewhere, or trust another peer, is refused.
// One that usually only tunes the connection gives a warning.
"use strict";

const { unsupported, warnOnce } = require("../internal/errors.js");

const IGNORED = ["createConnection", "lookup", "localAddress", "localPort"];
const OF_TLS = ["ca", "cert", "key", "pfx", "crl", "secureContext", "checkServerIdentity"];
const NO_EFFECT = "has no effect: Scission connects to the URL's host, and only --allow-host limits where that may be";

/**
 * @param {any} agent
 * @returns {boolean} whether it makes connections in its own way
 */
function connectsItself(agent) {
  // The agentkeepalive package wraps the connections only to time them.
  if (typeof agent?.createConnection === "function") return agent.options?.freeSocketTimeout === undefined;
  return ["connect", "callback", "createSocket"].some((method) => typeof agent?.[method] === "function");
}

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
 * @param {any} request
 * @param {any} given the request's options
 * @param {URL} url
 */
function checkConnectionOptions(request, given, url) {
  const options = { ...given, ...given.agent?.options };
  const refused = ["socketPath", ...(url.protocol === "https:" ? OF_TLS : [])].find((name) => options[name]);
  if (refused) throw unsupported(`The request option ${refused}`, "Scission makes the connections, and checks certificates against its server's roots; remove the option");
  if (/^https?:/i.test(request.path) || namesProxy(given.agent, url, request)) throw unsupported("A proxy", "send the request directly, with --allow-host");
  for (const name of IGNORED) if (options[name]) warnOnce(`The request option ${name}`, NO_EFFECT);
  if (connectsItself(given.agent)) warnOnce("An agent that makes or checks its own connections", NO_EFFECT);
}

/**
 * Clients derive a servername from the Host header, which they may set after they have made the request.
 * @param {string | undefined} servername
 * @param {unknown} host that header
 * @param {URL} url
 */
function checkServername(servername, host, url) {
  if (!servername || url.protocol !== "https:" || servername.toLowerCase() === url.hostname) return;
  if (servername !== String(host).replace(/:\d+$/, "")) throw unsupported("A servername that is neither the URL's host nor the Host header", "put the name in the URL");
  warnOnce("The request option servername", "has no effect: Scission checks the certificate against the URL's host");
}

module.exports = { checkConnectionOptions, checkServername };
