// Node's os module. The values are placeholders, and reveal nothing about the real machine.
"use strict";

module.exports = {
  EOL: "\n",
  devNull: "/dev/null",
  arch: () => process.arch,
  machine: () => process.arch,
  platform: () => process.platform,
  type: () => "Linux",
  release: () => "0.0.0",
  version: () => "WASI 0.2",
  endianness: () => "LE",
  hostname: () => "localhost",
  homedir: () => process.env.HOME ?? "/tmp",
  tmpdir: () => (process.env.TMPDIR || process.env.TMP || process.env.TEMP || "/tmp").replace(/(?<=.)\/$/, ""),
  userInfo: () => ({ uid: -1, gid: -1, username: "function", homedir: "/tmp", shell: null }),
  availableParallelism: () => 1,
  cpus: () => [{ model: "WebAssembly", speed: 0, times: { user: 0, nice: 0, sys: 0, idle: 0, irq: 0 } }],
  networkInterfaces: () => ({}),
  loadavg: () => [0, 0, 0],
  uptime: () => process.uptime(),
  /** The size of the 32-bit address space. The real limit is --maxmemory. */
  totalmem: () => 2 ** 32,
  freemem: () => 2 ** 32 - process.memoryUsage().rss,
};
