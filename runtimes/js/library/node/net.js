// Client sockets. Many packages want only `isIP`, so the rest loads on first use.
"use strict";

const { isIP, isIPv4, isIPv6 } = require("../net/ip.js");

const dial = () => require("../net/dial.js");
const socketClass = () => require("../net/socket.js");

/** @param {any[]} values */
function connect(...values) {
  const [options, callback] = dial().parseArguments(values);
  const socket = new (socketClass())(options);
  if (options.timeout) socket.setTimeout(options.timeout);
  return socket.connect(options, callback);
}

module.exports = {
  connect,
  createConnection: connect,
  getDefaultAutoSelectFamily: () => dial().defaults.autoSelectFamily,
  getDefaultAutoSelectFamilyAttemptTimeout: () => dial().defaults.attemptTimeout,
  isIP,
  isIPv4,
  isIPv6,
  /** @param {boolean} value */
  setDefaultAutoSelectFamily(value) {
    if (typeof value !== "boolean") throw require("../internal/errors.js").wrongType("value", "of type boolean", value);
    dial().defaults.autoSelectFamily = value;
  },
  /** @param {number} value */
  setDefaultAutoSelectFamilyAttemptTimeout(value) {
    dial().defaults.attemptTimeout = dial().checkedAttemptTimeout("value", value);
  },
};

require("../internal/lazy-members.js")(module.exports, {
  BlockList: () => require("../net/block-list.js").BlockList,
  Socket: socketClass,
  SocketAddress: () => require("../net/block-list.js").SocketAddress,
  Stream: socketClass,
});
