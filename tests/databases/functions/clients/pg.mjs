import pg from "pg";

export default async function ({ host, ports, user, password, ca, unique }) {
  const pool = new pg.Pool({ host, port: ports.postgres, user, password, database: "postgres", ssl: { ca }, enableChannelBinding: true, max: 2 });
  try {
    await pool.query(`create table ${unique} (id serial, name text, data jsonb, bytes bytea, at timestamptz)`);
    const values = ["é🙂", { a: [1] }, Buffer.from([0, 255]), new Date(1e12)];
    const { rows } = await pool.query(`insert into ${unique} values (default, $1, $2, $3, $4) returning *`, values);
    const together = await Promise.all([1, 2, 3].map((n) => pool.query("select $1::int * 2 as n", [n])));
    const large = await pool.query("select length($1::text) as sent, repeat('x', 500000) as text", ["y".repeat(500_000)]);
    const failure = await pool.query("select 1 / 0").catch((error) => [error.code, error.message]);
    const { rows: ssl } = await pool.query("select ssl, version from pg_stat_ssl where pid = pg_backend_pid()");
    return [rows, together.map((result) => result.rows), large.rows[0].sent, large.rows[0].text.length, failure, ssl];
  } finally {
    await pool.end();
  }
}
