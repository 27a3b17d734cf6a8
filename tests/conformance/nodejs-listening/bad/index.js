module.exports = require("./missing.js");
