// Code may ask which thread it is on.
"use strict";

module.exports = { BroadcastChannel, MessageChannel, MessagePort, markAsUncloneable() {}, isMainThread: true, threadId: 0, parentPort: null, workerData: null };
