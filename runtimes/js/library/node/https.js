"use strict";

module.exports = require("../http/client.js").clientFor("https:", require("../http/agent.js").HttpsAgent);
