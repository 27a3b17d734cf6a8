const initSqlJs = require("sql.js");

const cases = require("./_cases.cjs");

let loading;
async function open(bytes) {
  const { Database } = await (loading ??= initSqlJs());
  return bytes ? new Database(bytes) : new Database().run("CREATE TABLE hello (a int, b text); INSERT INTO hello VALUES (0, 'héllo'), (1, 'world')");
}

module.exports = cases({
  query: async () => (await open()).exec("SELECT sum(a) + 0.5 AS n, group_concat(b) FROM hello"),
  prepared: async () => (await open()).prepare("SELECT * FROM hello WHERE a = :a").getAsObject({ ":a": 1 }),
  callback: async () => (await open()).create_function("shout", (text) => text.toUpperCase()).exec("SELECT shout(b) FROM hello"),
  exported: async () => (await open((await open()).export())).exec("SELECT count(*) FROM hello"),
  mistake: () => open().then((database) => database.exec("SELECT nothing FROM")).catch(String),
});
