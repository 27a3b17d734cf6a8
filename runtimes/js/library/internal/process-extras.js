// The members of `process` that few functions use.
"use strict";

const { unsupported } = require("./errors.js");
const { now } = require("./globals.js");

const { idleTime } = require("./native.js").group("timers");

/** A stream that is empty, as when Node reads from /dev/null. */
class Input {
  fd = 0;
}
const STREAM_MEMBERS = ["on", "once", "addListener", "off", "removeListener", "removeAllListeners", "listenerCount", "pipe", "unpipe", "read", "readable", "pause", "isPaused", "resume", "setEncoding", "destroy", Symbol.asyncIterator];
require("./lazy-base.js")(Input, () => require("../node/stream.js").Readable, STREAM_MEMBERS, (input, Readable) => Readable.call(input, { read: () => input.push(null) }));

const busyTime = () => now() - idleTime();
const busyAtStart = busyTime();

/** A guest cannot read its CPU time. This counts the time, since this module loaded, that it has not spent waiting. */
function cpuUsage(since = { user: 0, system: 0 }) {
  return { user: Math.max(Math.round((busyTime() - busyAtStart) * 1000) - since.user, 0), system: 0 };
}

function resourceUsage() {
  const unknown = ["sharedMemorySize", "unsharedDataSize", "unsharedStackSize", "minorPageFault", "majorPageFault", "swappedOut", "fsRead", "fsWrite", "ipcSent", "ipcReceived", "signalsCount", "voluntaryContextSwitches", "involuntaryContextSwitches"];
  return { userCPUTime: cpuUsage().user, systemCPUTime: 0, maxRSS: process.memoryUsage.rss() / 1024, ...Object.fromEntries(unknown.map((name) => [name, 0])) };
}

/** @type {Record<string, unknown>} */
module.exports = {
  availableMemory: () => require("../node/os.js").freemem(),
  // Zero means that the limit is not known.
  constrainedMemory: () => 0,
  cpuUsage,
  kill() {
    throw unsupported("process.kill", "a function has no signals; use process.exit to end its instance");
  },
  loadEnvFile(path = ".env") {
    const variables = require("../node/util.js").parseEnv(require("../node/fs.js").readFileSync(path, "utf8"));
    for (const [name, value] of Object.entries(variables)) process.env[name] ??= value;
  },
  resourceUsage,
  stdin: new Input(),
};
