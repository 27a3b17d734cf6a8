import pg from "pg";

import { answer, ports } from "./_shared.js";

export default answer(async () => {
  const pool = new pg.Pool({ host: "127.0.0.1", port: ports.postgres, user: "user" });
  const results = [await pool.query("SELECT now()"), await pool.query("SELECT $1::text, $2", ["é", [1, 2]])];
  await pool.end();
  return results.map(({ rows }) => rows);
});
