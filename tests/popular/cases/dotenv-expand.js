import dotenv from "dotenv";
import dotenvExpand from "dotenv-expand";

import { answer, scratch } from "./_shared.js";

export default answer(() => {
  const root = scratch({ ".env": "DB_USER=zoé\nDB_URL=pg://${DB_USER}@${DB_HOST:-localhost}\n" });
  return [dotenvExpand.expand(dotenv.config({ path: `${root}/.env`, quiet: true })).parsed, process.env.DB_URL];
});
