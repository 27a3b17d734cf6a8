// Every member is a stub.
"use strict";

require("../tls/protocols.js").noteHttp2();

module.exports = {};
