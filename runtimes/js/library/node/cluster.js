// A primary that never has workers, so nothing that listens to it hears anything.
"use strict";

const EventEmitter = /** @type {any} */ (require("./events.js"));

module.exports = Object.assign(new EventEmitter(), { isPrimary: true, isMaster: true, isWorker: false, settings: {}, workers: {} });
