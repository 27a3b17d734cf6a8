//! What an earlier release stored can gain state, and what a later release stored is left alone.

use std::{fs, path::Path};

use redb::TableDefinition;
use serde_json::json;

use crate::support::{Database, Outcome, Server, Tenant, on_each_engine_with, puppet::Puppet, repository};

#[test]
fn the_data_directory_of_format_1_gains_state_and_queues() {
    let directory = Server::warm_directory();
    let fixture = fs::File::open(repository().join("tests/fixtures/data-directory-1.zip")).unwrap();
    zip::ZipArchive::new(fixture).unwrap().extract(directory.path().join("data")).unwrap();
    let mut t = Tenant::on(Server::start_in(directory));
    t.namespace = "shop".into();
    let f = Puppet::deploy(&t, "f", "--async");
    f.put("key", "value");
    f.await_state(&f.queue(json!({})), "succeeded");

    t.run("fn update --name greet --state-keyspace f --async");
    f.await_state(t.run("fn test --name greet --async").trim(), "succeeded");
    t.server_mut().restart(|_| {});
    assert_eq!(t.run("fn state get --name greet --key key"), "value");
    assert_eq!(t.get("/greet/ada").ok(), "hello ada, v2 hunter2 fast live");
}

fn set_format(data: &Path, database: Option<&Database>, version: u64) {
    if let Some(database) = database {
        database.query(&format!("update scission.format set version = {version}"));
        return;
    }
    let file = redb::Database::open(data.join("state.redb")).unwrap();
    let transaction = file.begin_write().unwrap();
    let counters = TableDefinition::<&[u8], u64>::new("counters");
    assert!(transaction.open_table(counters).unwrap().insert(&b"format"[..], version).unwrap().is_some());
    transaction.commit().unwrap();
}

#[test]
fn a_store_of_a_newer_format_is_refused_and_left_as_it_is() {
    on_each_engine_with("", |t, database| {
        t.run("topic publish --topic news --data kept");
        let mut serve = t.server().serve_command();
        t.server_mut().restart(|data| {
            set_format(data, database, 99);
            Outcome::of(&mut serve).failed_with("format version 99, and this release reads up to 1; upgrade Scission");
            set_format(data, database, 1);
        });
        assert!(t.run("topic peek --topic news").contains("kept"));
    });
}
