import { format } from "node:util";

import debug from "debug";

import { answer } from "./_shared.js";

export default answer(() => {
  const lines = [];
  debug.inspectOpts.hideDate = true;
  debug.log = (...values) => lines.push(format(...values));
  debug.enable("app:*,-app:quiet");
  debug("app:http")("booting %o with %d workers", { name: "é" }, 2);
  debug("app:quiet")("hidden");
  return lines;
});
