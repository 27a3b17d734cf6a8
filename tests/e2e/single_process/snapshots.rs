use std::{fs, process::Command};

use super::restart::{corrupt, files_under};
use crate::support::{HELLO, Running, Server, Tenant, assert_contains, eventually, guest, modules};

const LOADED: &str = "const loaded = `${Math.random()}`; module.exports = () => ({ status: 200, body: loaded });";

#[test]
fn a_snapshot_outlasts_a_restart_is_remade_if_damaged_and_goes_with_its_function() {
    let t = Tenant::on(Server::start(""));
    t.deploy("f", LOADED, "");
    let (first, directory) = (t.get("/f").ok(), t.server().data_dir().join("cache/snapshots"));
    t.server_mut().restart(|_| {});
    assert_eq!((t.get("/f").ok(), t.server().metric("scission_snapshot_resumes_total")), (first.clone(), 1));

    let largest =
        || files_under(&directory).into_iter().max_by_key(|path| path.metadata().map_or(0, |file| file.len()));
    t.server_mut().restart(|_| corrupt(&largest().unwrap()));
    assert_ne!(t.get("/f").ok(), first);
    assert_contains(&t.server().process.output(), "is damaged");

    t.run("fn delete --name f");
    eventually("its snapshot has gone", || largest().is_none());
}

#[test]
fn a_snapshot_that_holds_a_secret_is_kept_with_the_secrets() {
    let t = Tenant::on(Server::start(""));
    t.store("secret", "db", "password=swordfish");
    t.deploy(
        "f",
        &format!("globalThis.held = require('fs').readFileSync('/secrets/db/password'); {HELLO}"),
        "--secret db:db",
    );
    let cache = t.server().data_dir().join("cache");
    let holders = || {
        let holds = |bytes: Vec<u8>| bytes.windows(9).any(|part| part == b"swordfish");
        let files = ["snapshots", "private"].map(|name| files_under(&cache.join(name))).concat();
        files.into_iter().filter(|path| fs::read(path).is_ok_and(holds)).collect::<Vec<_>>()
    };
    let before = holders();
    assert!(before.len() == 2 && before.iter().all(|path| path.starts_with(cache.join("private"))), "{before:?}");
    t.store("secret", "db", "password=another");
    assert_eq!(t.get("/f").ok(), "hello");
    eventually("nothing holds the old secret", || holders().is_empty());
}

#[test]
fn snapshots_give_way_before_packages_when_the_cache_is_full() {
    let t = Tenant::on(Server::start("--max-cache-mib 1 --default-idletimeout 0"));
    t.deploy("f", LOADED, "");
    eventually("it has gone", || files_under(&t.server().data_dir().join("cache/snapshots")).is_empty());
    assert_eq!(t.get("/f").status, 200);
}

#[test]
fn a_server_that_is_short_of_address_space_says_so_and_serves() {
    let t = Tenant::on(Server::start(""));
    t.deploy("f", HELLO, "");
    let usual = t.server().serve_command();
    t.server_mut().process.kill();
    fs::remove_file(t.server().data_dir().join("server.json")).unwrap();
    let mut limited = Command::new("prlimit");
    limited.arg(format!("--as={}", 64u64 << 30)).arg(usual.get_program()).args(usual.get_args());
    let server = Running::start(&mut limited, &t.path("limited.log"));
    eventually("it serves", || t.attempt("fn test --name f").stdout == "hello");
    assert_contains(&server.output(), "cannot reserve address space");
}

#[test]
fn the_log_says_why_a_loader_can_have_no_snapshots() {
    let t = Tenant::on(Server::start(""));
    t.write("loader.wasm", modules::with_a_change_of_table(&fs::read(guest("loader")).unwrap()));
    t.run("env create --name toy --runtime loader.wasm --file-extensions toy");
    t.write("a.toy", "answer").publish("f", "--code a.toy");
    assert_eq!(t.get("/f").ok(), "answer");
    assert_contains(&t.run("fn log --name f"), "so each instance loads it afresh: a function changes a table");
}

#[test]
fn a_spare_that_fails_to_warm_up_is_reported_and_tried_again() {
    let t = Tenant::on(Server::start(""));
    t.run(&format!("env create --name toy --runtime {} --file-extensions toy", guest("cold_loader")));
    t.write("a.toy", "").publish("f", "--code a.toy --onceonly");
    let failures = || t.server().process.output().matches("cannot warm up a spare instance").count();
    eventually("the failure is logged", || failures() > 0);
    let before = failures();
    eventually("a cold start has tried again", || t.get("/f").status == 200 && failures() > before);
}
