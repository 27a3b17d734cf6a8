// A socket can be made, but not connected.
"use strict";

class TLSSocket extends require("./net.js").Socket {
  encrypted = true;
  /** Some packages read Node's wrapper class from this field when they load. */
  _handle = { _parentWrap: this };
}

module.exports = { TLSSocket, rootCertificates: [] };
