import net from "node:net";

import mysql from "mysql2/promise";

export default async function ({ host, ports, user, password, ca, unique }) {
  // The package checks no name for an address, so the wrong name has to be a host name.
  const target = net.isIP(host) ? { host: "other.test", stream: () => net.connect(ports.mysql, host) } : { host, port: ports.mysql };
  const pool = mysql.createPool({ ...target, user, password, database: "test", timezone: "Z", ssl: { ca, verifyIdentity: true } });
  try {
    await pool.query(`create table ${unique} (id serial, name text, price decimal(5, 2), data json, at datetime)`);
    const [{ insertId }] = await pool.execute(`insert into ${unique} values (default, ?, ?, ?, ?)`, ["é🙂", 1.5, '{"a":1}', new Date(1e12)]);
    const [[rows], [prepared]] = await Promise.all([pool.query(`select * from ${unique}`), pool.execute(`select * from ${unique} where id = ?`, [1])]);
    return [insertId, rows, prepared, await pool.query("select nothing").catch((error) => error.code)];
  } finally {
    await pool.end().catch(() => {});
  }
}
