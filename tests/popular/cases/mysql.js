import { promisify } from "node:util";

import mysql from "mysql";

import { answer, ports } from "./_shared.js";

export default answer(async () => {
  const pool = mysql.createPool({ host: "127.0.0.1", port: ports.mysql, user: "user", password: "secret" });
  const rows = await promisify(pool.query).call(pool, "SELECT ?? FROM users WHERE name = ?", ["id", "é'"]);
  await promisify(pool.end).call(pool);
  return rows;
});
