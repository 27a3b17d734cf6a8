// Sets the variables that a start script gives its program. The function's own take precedence, as they are how it is configured here.
"use strict";

/**
 * @param {[name: string, value: string][]} variables
 * @param {string[]} files those that `--env-file` names
 */
module.exports = function setVariables(variables, files) {
  const own = new Set(require("../internal/native.js").group("process").variables().map(([name]) => name));
  /** @param {string} file */
  const read = (file) => {
    const fs = require("../node/fs.js");
    if (fs.existsSync(file)) return Object.entries(require("../util/parse-env.js")(fs.readFileSync(file, "utf8")));
    require("../internal/errors.js").warnOnce(file, "is named by the start script, but is not in the package, so only the function's own variables are set");
    return [];
  };
  for (const [name, value] of [...files.flatMap(read), ...variables]) if (!own.has(name)) process.env[name] = value;
};
