import { desc, eq, sql } from "drizzle-orm";
import { drizzle } from "drizzle-orm/node-postgres";
import { pgTable, serial, text } from "drizzle-orm/pg-core";

export default async function ({ host, ports, user, password, ca, unique }) {
  const notes = pgTable(unique, { id: serial(), name: text() });
  const db = drizzle({ connection: { host, port: ports.postgres, user, password, database: "postgres", ssl: { ca } } });
  try {
    await db.execute(sql`create table ${notes} (id serial, name text)`);
    await db.insert(notes).values([{ name: "a" }, { name: "b" }]);
    await db.transaction((inside) => inside.update(notes).set({ name: "é" }).where(eq(notes.id, 1)));
    return await db.select().from(notes).orderBy(desc(notes.id));
  } finally {
    await db.$client.end();
  }
}
