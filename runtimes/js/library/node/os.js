// What a function may learn of its machine, which is nothing real.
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
  tmpdir: () => "/tmp",
  userInfo: () => ({ uid: -1, gid: -1, username: "function", homedir: "/tmp", shell: null }),
  availableParallelism: () => 1,
  cpus: () => [{ model: "WebAssembly", speed: 0, times: { user: 0, nice: 0, sys: 0, idle: 0, irq: 0 } }],
  networkInterfaces: () => ({}),
  loadavg: () => [0, 0, 0],
  uptime: () => process.uptime(),
  /** All that 32-bit addresses reach; --maxmemory is the real bound. */
  totalmem: () => 2 ** 32,
  freemem: () => 2 ** 32 - process.memoryUsage().rss,
};
