// Scission makes the connections. An option that would send a request elsewhere, or trust another peer, is refused.
"use strict";

const { unsupported } = require("../internal/errors.js");

const OF_SOCKET = ["socketPath", "createConnection", "lookup", "localAddress", "localPort"];
const OF_TLS = ["ca", "cert", "key", "pfx", "crl", "secureContext", "checkServerIdentity"];

/**
 * @param {any} agent
 * @returns {boolean} whether it makes connections in its own way, as a proxy's agent does
 */
function connectsItself(agent) {
  // The agentkeepalive package wraps the connections only to time them.
  if (typeof agent?.createConnection === "function") return agent.options?.freeSocketTimeout === undefined;
  return ["connect", "callback", "createSocket"].some((method) => typeof agent?.[method] === "function");
}

/**
 * @param {any} request the request's options
 * @param {URL} url
 */
module.exports = function checkConnectionOptions(request, url) {
  const options = { ...request, ...request.agent?.options };
  const isSecure = url.protocol === "https:";
  const refused = [...OF_SOCKET, ...(isSecure ? OF_TLS : [])].find((name) => options[name]);
  if (refused) throw unsupported(`The request option ${refused}`, "Scission makes the connections, and checks certificates against its server's roots; remove the option");
  if (isSecure && options.servername && options.servername !== url.hostname) throw unsupported("A servername that is not the URL's host", "put the name in the URL");
  if (connectsItself(request.agent) || /^https?:/i.test(request.path)) throw unsupported("A proxy, or an agent that makes its own connections,", "send the request directly, with --allow-host");
};
