// Makes one SELECT over TLS, on a kept connection. The PG… variables say where the database is.
const { readFileSync } = require("node:fs");
const { Pool } = require("pg");

// Under Node, one pool serves all of the load generator's connections.
const pool = new Pool({ max: 32, ssl: { ca: readFileSync(`${__dirname}/ca.pem`) } });

module.exports = async function () {
  const { rows } = await pool.query("select $1::int as id, 'tea' as name", [7]);
  return { status: 200, body: rows[0] };
};
