"use strict";

module.exports = require("../http/client.js").clientFor("https:", 443);
