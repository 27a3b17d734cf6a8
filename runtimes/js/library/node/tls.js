// A socket can be made, but not connected.
"use strict";

class TLSSocket extends require("./net.js").Socket {
  encrypted = true;
  /** Code digs Node's wrapper class out of this as it loads. */
  _handle = { _parentWrap: this };
}

module.exports = { TLSSocket, rootCertificates: [] };
