// The library's one copy of the ws package, which speaks the protocol for clients and servers alike.
"use strict";

module.exports = require("ws");
