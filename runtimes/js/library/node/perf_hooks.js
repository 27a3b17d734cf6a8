"use strict";

// The fetch of undici reports each response here. There is no timeline, so nothing could read the entry.
Object.defineProperty(performance, "markResourceTiming", { value() {}, writable: true, configurable: true });

module.exports = { performance };
