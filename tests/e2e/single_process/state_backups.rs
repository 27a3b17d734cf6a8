//! Backups of keys, queues and topics, and how they fare between releases and engines.

use std::{fs, process::Command};

use serde_json::Value;

use crate::support::{
    Backend, Backends, Database, Loopback, Outcome, Server, Tenant, answering, assert_contains, eventually, noise,
    request, respond, zips,
};

/// Refuses a request whose path is `/refuse`.
const PICKY: &str =
    "module.exports = ({ request }) => ({ status: request.url === '/refuse' ? 400 : 200, body: 'done' });";
const HEADER: &str = r#"{"header":{"formatVersion":1,"lastVersion":0}}"#;

fn format_version(t: &Tenant, backup: &str) -> Value {
    let resources = zips::read(&fs::read(t.path(backup)).unwrap(), "resources.json");
    serde_json::from_slice::<Value>(&resources).unwrap()["formatVersion"].clone()
}

/// Backs up the tenant's server, and starts another from the backup. `flags` are for both `restore` and `serve`.
fn moved(t: &Tenant, flags: &str) -> Tenant {
    assert_contains(&t.run("backup all.zip"), "records of state");
    let directory = Server::warm_directory();
    t.run(&format!("restore all.zip --data-dir {} {flags}", directory.path().join("data").display()));
    assert_eq!(directory.path().join("data/state.redb").exists(), flags.is_empty());
    let mut restored = Tenant::on(Server::start_in_with(directory, flags));
    restored.namespace.clone_from(&t.namespace);
    restored
}

#[test]
fn a_backup_carries_keys_calls_dead_letters_and_triggers_to_postgresql_and_back() {
    let t = Tenant::new();
    t.deploy("f", PICKY, "--state-max-value-bytes 8388608 --async");
    // Its line in the backup is longer than any resource's.
    let large = noise(5 << 20, 1);
    t.write("large", &large).run("fn state set --name f --key large --file large");
    t.run("fn state set --name f --key small --value 1 --ttl 7d");
    t.run("mqt create --function f --topic in --resptopic out");
    t.run("topic publish --topic unheard --data first");
    let delayed = t.run("fn test --name f --async --delay 1h");
    let dead = t.run("fn test --name f --async --subpath /refuse -b kept");
    eventually("the call is dead", || t.run("fn dlq list").contains(dead.trim()));
    let contents = |t: &Tenant| {
        let lines = [
            "fn state list --name f",
            "topic peek --topic unheard",
            &format!("fn invocation --id {delayed}"),
            &format!("fn dlq show --id {dead}"),
        ];
        lines.map(|line| t.json(line))
    };

    let database = Database::create();
    let on_postgres = moved(&t, &database.flag());
    assert_eq!(format_version(&t, "all.zip"), 2);
    t.fail(&format!("restore all.zip --data-dir second {}", database.flag()), "the state database has data already");
    assert!(!t.path("second/resources.redb").exists());
    let embedded_again = moved(&on_postgres, "");

    for restored in [on_postgres, embedded_again] {
        assert_eq!(contents(&restored), contents(&t));
        assert!(restored.attempt("fn state get --name f --key large").bytes == large);
        let version = || restored.json("fn state get --name f --key small")["version"].as_u64().unwrap();
        let before = version();
        restored.run(&format!("fn state set --name f --key small --value 2 --if-version {before}"));
        assert!(version() > before);
        restored.run("topic publish --topic in --data {}");
        eventually("the trigger has answered", || restored.run("topic peek --topic out").contains("done"));
    }
}

#[test]
fn state_that_is_newer_damaged_or_cut_short_is_not_restored() {
    let t = Tenant::new();
    let resources = ("resources.json", &br#"{"formatVersion":2,"version":1,"objects":{}}"#[..]);
    let with_state = |state: &str| zips::plain(&[resources, ("state.jsonl", state.as_bytes())]);
    for (zip, cause) in [
        (zips::plain(&[resources]), "the backup lacks its state"),
        (with_state("{\"header\":{\"formatVersion\":2}}\n\"end\"\n"), "state has format version 2"),
        (with_state(&format!("{HEADER}\n")), "cut short"),
        (with_state(&format!("{HEADER}\n{{\"entry\":1}}\n\"end\"\n")), "record 2 of the backup's state is damaged"),
    ] {
        t.write("bad.zip", zip).fail("restore bad.zip --data-dir new", cause);
        assert!(!t.path("new/resources.redb").exists() && !t.path("new/state.redb").exists(), "{cause}");
    }
    t.write("good.zip", with_state(&format!("{HEADER}\n\"end\"\n"))).run("restore good.zip --data-dir new");
}

#[test]
fn a_restore_replaces_the_state_that_an_interrupted_one_left_but_never_a_servers() {
    let t = Tenant::new();
    t.run("backup plain.zip");
    t.deploy("f", &answering("one"), "--state");
    t.run("backup all.zip");
    let restore = |backup: &str| format!("restore {backup} --data-dir new");
    t.run(&restore("all.zip"));
    t.fail(&restore("all.zip"), "has data already");
    for (backup, has_state) in [("all.zip", true), ("plain.zip", false)] {
        fs::remove_file(t.path("new/resources.redb")).unwrap();
        fs::create_dir_all(t.path("new/.restore-killed")).unwrap();
        t.run(&restore(backup));
        assert_eq!(t.path("new/state.redb").exists(), has_state);
    }

    let mut server = Server::start("");
    server.process.kill();
    let used = server.data_dir();
    fs::remove_file(used.join("resources.redb")).unwrap();
    let before = fs::read(used.join("state.redb")).unwrap();
    t.fail(&format!("restore all.zip --data-dir {}", used.display()), "has data already");
    assert!(fs::read(used.join("state.redb")).unwrap() == before);
}

#[test]
fn an_older_cli_is_refused_a_backup_only_once_a_resource_uses_state() {
    let t = Tenant::new();
    t.deploy("f", &answering("one"), "");
    assert_eq!(t.api("GET", "/v2/backup", ()).status, 200);
    t.run("fn update --name f --state");
    assert_contains(t.api("GET", "/v2/backup", ()).json()["message"].as_str().unwrap(), "upgrade the CLI");
    t.run("backup all.zip");
}

#[test]
fn with_postgresql_stopped_the_rest_is_saved_as_a_partial_backup_that_restores() {
    let postgres = Backends::start(&[Backend::Postgres]);
    let t = Tenant::on(Server::start(&Database::main_of(&postgres).flag()));
    t.deploy("f", &answering("one"), "--state");
    drop(postgres);
    assert_contains(&t.fail("backup all.zip", "the keys, queues and topics cannot be read"), "all.zip.partial");
    assert!(!t.path("all.zip").exists());
    assert_eq!(format_version(&t, "all.zip.partial"), 2);

    let directory = Server::warm_directory();
    let restore = format!("restore all.zip.partial --data-dir {}", directory.path().join("data").display());
    assert_contains(&t.attempt(&restore).succeeded().stderr, "warning: the backup lacks the keys");
    let mut restored = Tenant::on(Server::start_in_with(directory, ""));
    restored.namespace.clone_from(&t.namespace);
    eventually("the function serves", || restored.attempt("fn test --name f").stdout.contains("one"));
}

/// Returns a command that reaches the tenant's server through a proxy, which answers for state and triggers itself.
fn through_proxy(t: &Tenant, line: &str, status: u16, body: String) -> Command {
    let api = t.server().api.clone();
    let proxy = Loopback::start(move |asked, stream| {
        let recent = ["/backup/state", "/deadletters", "/messagequeuetriggers", "/canaryconfigs"];
        if recent.iter().any(|new| asked.path.contains(new)) {
            return respond(stream, status, "", body.as_bytes());
        }
        let headers = [("authorization", &*asked.authorization)];
        let answer = request("GET", &format!("{api}{}", asked.path), &headers, ()).unwrap();
        respond(stream, answer.status, "", &answer.bytes);
    });
    let mut command = t.command(line);
    command.env("SCISSION_SERVER", format!("http://{}", proxy.authority)).env("SCISSION_TOKEN", &t.server().token);
    command
}

#[test]
fn a_backup_without_state_keeps_format_1_even_from_an_older_server_and_one_cut_short_is_partial() {
    let t = Tenant::new();
    t.deploy("f", &answering("one"), "");
    t.run("backup plain.zip");
    assert_eq!(format_version(&t, "plain.zip"), 1);

    t.run("spec init");
    let unknown_path = r#"{"reason":"NotFound","message":"there is no such API path"}"#;
    for line in ["backup older.zip", "fn describe --name f", "spec apply", "spec list"] {
        Outcome::of(&mut through_proxy(&t, line, 404, unknown_path.into())).succeeded();
    }
    assert_eq!(format_version(&t, "older.zip"), 1);
    Outcome::of(&mut through_proxy(&t, "backup cut.zip", 200, format!("{HEADER}\n"))).failed_with("all of its state");
    assert!(!t.path("cut.zip").exists());
    t.run("restore cut.zip.partial --data-dir cut");

    // A release without queues would restore this route as a synchronous one.
    t.run("route update --name f --invocation-mode async");
    t.run("backup queued.zip");
    assert_eq!(format_version(&t, "queued.zip"), 2);
}
