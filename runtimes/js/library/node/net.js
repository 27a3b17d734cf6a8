// The functions that look at addresses, and a socket that can be made but not connected.
"use strict";

const OCTET = "(?:25[0-5]|2[0-4]\\d|1\\d\\d|[1-9]?\\d)";
const IPV4 = new RegExp(`^${OCTET}(?:\\.${OCTET}){3}$`);

/** @param {string} text */
const isIPv4 = (text) => IPV4.test(text);
/** @param {string} text */
const isIPv6 = (text) => /^[\da-f:.]+(?:%[\w.:-]+)?$/i.test(text) && URL.canParse(`http://[${String(text).split("%")[0]}]`);
/** @param {string} text */
const isIP = (text) => (isIPv4(text) ? 4 : isIPv6(text) ? 6 : 0);

class Socket extends require("./stream.js").Duplex {
  setKeepAlive = () => this;
  setNoDelay = () => this;
  setTimeout = () => this;
  /** Throws an error that explains why sockets are not supported. */
  connect = () => Reflect.get(module.exports, "connect")();
}

module.exports = { Socket, isIP, isIPv4, isIPv6 };
