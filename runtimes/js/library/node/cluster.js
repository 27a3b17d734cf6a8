"use strict";

module.exports = { isPrimary: true, isMaster: true, isWorker: false };
