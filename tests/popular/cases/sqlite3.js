import { promisify } from "node:util";

import sqlite3 from "sqlite3";

import { answer } from "./_shared.js";

export default answer(() => {
  const database = new sqlite3.Database(":memory:");
  return promisify(database.all).call(database, "SELECT ? + 1 AS n", [41]);
});
