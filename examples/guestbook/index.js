// A guest book in PostgreSQL. A POST signs it, and every request gets the latest names.
const { readFileSync } = require("node:fs");
const { Pool } = require("pg");

// The pool lasts as long as the instance, so later requests reuse its connection.
const pool = new Pool({
  connectionString: readFileSync("/secrets/database/url", "utf8"),
  ssl: { ca: readFileSync("/secrets/database/ca.pem") },
});
pool.on("error", (error) => console.warn(`An idle connection was lost: ${error.message}`));

/** @param {{ request: { method: string, body?: { name?: unknown } } }} context */
module.exports = async function ({ request }) {
  if (request.method === "POST") {
    const name = request.body?.name;
    if (typeof name !== "string" || !name) return { status: 400, body: "Give a name.\n" };
    await pool.query("insert into guests (name) values ($1)", [name]);
  }
  const { rows } = await pool.query("select name from guests order by id desc limit 10");
  return { status: 200, body: rows.map((row) => row.name) };
};
