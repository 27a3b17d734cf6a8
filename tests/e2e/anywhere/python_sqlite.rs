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
