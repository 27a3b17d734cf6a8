import postgres from "postgres";

export default async function ({ host, ports, user, password, ca, unique }) {
  const sql = postgres({ host, port: ports.postgres, user, password, database: "postgres", ssl: { ca }, max: 2 });
  try {
    await sql`create table ${sql(unique)} (id serial, name text, tags int[])`;
    await sql.begin((inside) => inside`insert into ${sql(unique)} ${sql([{ name: "é", tags: [1, 2] }, { name: "b", tags: [] }])}`);
    const batches = [];
    for await (const batch of sql`select generate_series(1, 5) as n`.cursor(2)) batches.push(batch.map(({ n }) => n));
    let resolve;
    const notified = new Promise((done) => (resolve = done));
    await sql.listen(unique, resolve);
    await sql.notify(unique, "hello");
    return [await sql`select * from ${sql(unique)} order by id`, batches, await notified];
  } finally {
    await sql.end();
  }
}
