import dotenv from "dotenv";

import { answer, scratch } from "./_shared.js";

export default answer(() => {
  const root = scratch({ ".env": '# A comment\nBUCKET=files\nKEY="one\\ntwo é"\n' });
  return [dotenv.config({ path: `${root}/.env`, quiet: true }), process.env.KEY];
});
