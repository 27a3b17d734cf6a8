//! The SQLite that replaces libpython's. tests/python/functions/search compares its features with native Python's.

use super::python::deploy;
use crate::support::Tenant;

#[test]
fn instances_of_a_snapshot_share_no_random_numbers_of_sqlite() {
    let t = Tenant::new();
    let source = "import sqlite3
database = sqlite3.connect(':memory:')
def main(): return database.execute('select hex(randomblob(16))').fetchone()[0]
main()";
    deploy(&t, source, "--onceonly");
    assert_ne!(t.get("/f").ok(), t.get("/f").ok());
}

#[test]
fn an_uploaded_database_can_be_read_but_not_written() {
    let t = Tenant::new();
    let source = "import sqlite3
def main():
    database = sqlite3.connect('empty.db')
    [count] = database.execute('select count(*) from sqlite_schema').fetchone()
    try: database.execute('create table t(a)')
    except sqlite3.OperationalError as error: return f'{count}, {error}'";
    t.write("app/main.py", source).write("app/empty.db", "").publish("f", "--source-files app");
    assert_eq!(t.get("/f").ok(), "0, attempt to write a readonly database");
}
