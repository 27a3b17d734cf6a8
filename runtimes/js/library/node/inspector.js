// Code may ask whether a debugger is attached.
"use strict";

module.exports = { url: () => undefined };
