//! Secrets that are encrypted with the operator's key, and the format that keeps earlier releases out.

use std::{
    fs,
    os::unix::fs::symlink,
    path::{Path, PathBuf},
    process::Command,
    time::Duration,
};

use base64::{Engine, prelude::BASE64_STANDARD};
use redb::{ReadableDatabase, ReadableTable, TableDefinition};
use serde_json::Value;

use crate::support::{Outcome, Running, Server, Tenant, assert_contains, eventually, noise, repository, request, zips};

const PASSWORD: &str = "correct-horse-battery-staple";
const OTHER_PASSWORD: &str = "a-second-password-of-some-length";
/// It reads the secret while it loads, so that its snapshot holds it too.
const READER: &str = "const password = require('fs').readFileSync('/secrets/db/password', 'utf8');
module.exports = () => ({ status: 200, body: password + (process.env.PASSWORD ?? '') });";

/// Writes a key as `openssl rand -base64 32` does, and returns its path.
fn key_file(t: &Tenant, seed: u64) -> String {
    let name = format!("{seed}.key");
    t.write(&name, BASE64_STANDARD.encode(noise(32, seed)) + "\n").path(&name).display().to_string()
}

fn with_reader() -> Tenant {
    let t = Tenant::on(Server::start(""));
    t.run(&format!("secret create --name db --from-literal password={PASSWORD}"));
    t.deploy("f", READER, "--secret db:db");
    t
}

/// Kills the server, and starts it with these flags.
fn restart(t: &Tenant, flags: &str) {
    let mut server = t.server_mut();
    server.reconfigure(flags, Vec::new());
    server.restart(|_| {});
}

/// Starts a second server on the data directory, which must fail with `cause`. Returns the whole message.
fn refusal(t: &Tenant, data: &Path, flags: &str, cause: &str) -> String {
    t.fail(
        &format!("serve --api-addr 127.0.0.1:0 --router-addr 127.0.0.1:0 --data-dir {} {flags}", data.display()),
        cause,
    )
}

fn reveals(bytes: &[u8]) -> bool {
    let text = String::from_utf8_lossy(bytes);
    // The base64 of 27 bytes has no padding, so it also begins that of any longer value.
    [PASSWORD, OTHER_PASSWORD]
        .iter()
        .any(|value| text.contains(value) || text.contains(&BASE64_STANDARD.encode(&value[..27])))
}

/// Returns the files below `path` that hold a password or its base64. Compiled code is left out: it is large, and was
/// made before any secret.
fn revealing(path: &Path) -> Vec<PathBuf> {
    match fs::read_dir(path) {
        Ok(_) if path.ends_with("cache/code") => Vec::new(),
        Ok(entries) => entries.flatten().flat_map(|entry| revealing(&entry.path())).collect(),
        Err(_) => fs::read(path).is_ok_and(|bytes| reveals(&bytes)).then(|| path.into()).into_iter().collect(),
    }
}

#[track_caller]
fn assert_nothing_revealed(data: &Path) {
    assert_eq!(revealing(data), Vec::<PathBuf>::new());
}

/// Returns the key's id and the directory in memory, as `scission check` gives them.
fn key_id_and_memory(t: &Tenant) -> (String, PathBuf) {
    let report = t.run("check");
    let word_after = |start: &str| report.split_once(start).unwrap().1.split([';', '\n']).next().unwrap().trim();
    (word_after("encrypted with key ").into(), word_after("from memory, in ").into())
}

fn await_snapshot(private: &Path) {
    eventually("a snapshot holds the secret", || !revealing(&private.join("configuration/snapshots")).is_empty());
}

fn stored_format(data: &Path) -> u64 {
    let database = redb::Database::open(data.join("resources.redb")).unwrap();
    let meta = database.begin_read().unwrap().open_table(TableDefinition::<&str, u64>::new("meta")).unwrap();
    meta.get("format").unwrap().unwrap().value()
}

/// Returns the formats of a backup and of the data directory.
fn formats(t: &Tenant) -> [u64; 2] {
    t.run("backup all.zip");
    let resources = zips::read(&fs::read(t.path("all.zip")).unwrap(), "resources.json");
    let mut formats = [serde_json::from_slice::<Value>(&resources).unwrap()["formatVersion"].as_u64().unwrap(), 0];
    t.server_mut().restart(|data| formats[1] = stored_format(data));
    formats
}

/// Stops the server gracefully, so that it leaves nothing in memory.
fn stop(t: &Tenant) {
    let mut server = t.server_mut();
    server.process.terminate();
    assert!(server.process.child.wait().unwrap().success());
}

#[test]
fn with_a_key_no_secret_is_on_the_disk_while_functions_run_or_after_a_crash() {
    let t = with_reader();
    let data = t.server().data_dir();
    t.run(&format!("secret create --name deleted --from-literal password={OTHER_PASSWORD}"));
    t.run("secret delete --name deleted");
    await_snapshot(&data.join("cache/private"));
    assert!(revealing(&data).contains(&data.join("resources.redb")));
    fs::create_dir(data.join(".restore-interrupted")).unwrap();
    fs::write(data.join(".restore-interrupted/resources.json"), PASSWORD).unwrap();

    restart(&t, &format!("--secrets-key-file {}", key_file(&t, 1)));
    assert_eq!(t.get("/f").ok(), PASSWORD);
    t.run(&format!("secret update --name db --from-literal password={OTHER_PASSWORD}"));
    t.run("fn update --name f --env-from-secret db/password:PASSWORD");
    assert_eq!(t.get("/f").ok(), OTHER_PASSWORD.repeat(2));
    let (_, memory) = key_id_and_memory(&t);
    await_snapshot(&memory);
    assert_nothing_revealed(&data);

    t.server_mut().restart(assert_nothing_revealed);
    eventually("what the crash left in memory is removed", || !memory.exists());
    assert_eq!(t.get("/f").ok(), OTHER_PASSWORD.repeat(2));
    let (_, memory) = key_id_and_memory(&t);
    stop(&t);
    assert_eq!(revealing(&memory), Vec::<PathBuf>::new());
    assert!(!reveals(t.server().process.output().as_bytes()));
}

#[test]
fn a_key_is_required_until_it_is_rotated_or_encryption_is_turned_off() {
    let t = with_reader();
    let [first, second] = [1, 2].map(|seed| key_file(&t, seed));
    t.server_mut().reconfigure("", vec![("SCISSION_SECRETS_KEY_FILE", first.clone())]);
    t.server_mut().restart(|_| {});
    let ((id, _), data) = (key_id_and_memory(&t), t.server().data_dir());
    stop(&t);
    refusal(&t, &data, "", &format!("encrypted with key {id}; give its file"));
    refusal(&t, &data, "--decrypt-secrets", &format!("encrypted with key {id}; give its file"));
    refusal(&t, &data, &format!("--secrets-key-file {second}"), &format!("encrypted with key {id}, not with"));
    refusal(&t, &data, &format!("--old-secrets-key-file {first}"), "needs a new key");

    restart(&t, &format!("--secrets-key-file {second} --old-secrets-key-file {first}"));
    stop(&t);
    assert_nothing_revealed(&data);
    refusal(&t, &data, &format!("--secrets-key-file {first}"), &format!("not with {id}"));
    // This is the second key again, in hexadecimal, as PowerShell would save it.
    let hex: String = noise(32, 2).iter().map(|byte| format!("{byte:02x}")).collect();
    t.write("2.key", format!("\u{feff}{hex}\r\n").encode_utf16().flat_map(u16::to_le_bytes).collect::<Vec<_>>());
    restart(&t, &format!("--secrets-key-file {second}"));
    assert_eq!(t.get("/f").ok(), PASSWORD);

    restart(&t, &format!("--secrets-key-file {second} --decrypt-secrets"));
    restart(&t, "");
    assert_eq!(t.get("/f").ok(), PASSWORD);
    assert_eq!(formats(&t), [1, 1]);
}

#[test]
fn a_backup_is_encrypted_and_restores_without_the_key_even_if_that_is_lost() {
    let t = with_reader();
    let flag = format!("--secrets-key-file {}", key_file(&t, 1));
    restart(&t, &flag);
    t.run("topic publish --topic news --data kept");
    assert_eq!(formats(&t), [3, 3]);
    let (id, _) = key_id_and_memory(&t);
    assert!(!reveals(t.api("GET", "/v2/backup?state=separate", ()).ok().as_bytes()));
    zip::ZipArchive::new(fs::File::open(t.path("all.zip")).unwrap()).unwrap().extract(t.path("unzipped")).unwrap();
    assert_nothing_revealed(&t.path("unzipped"));
    stop(&t);

    let directory = Server::warm_directory();
    let data = directory.path().join("data");
    assert_contains(&t.run(&format!("restore all.zip --data-dir {}", data.display())), &format!("needs key {id}"));
    refusal(&t, &data, "", &format!("--lost-secrets-key {id}"));
    let mut restored = Tenant::on(Server::start_in_with(directory, &flag));
    restored.namespace = t.namespace.clone();
    assert_eq!(restored.get("/f").ok(), PASSWORD);
    assert_contains(&restored.run("topic peek --topic news"), "kept");

    restart(&restored, &format!("--lost-secrets-key {id} --secrets-key-file {}", key_file(&t, 2)));
    assert_contains(&restored.server().process.output(), &format!("deleted secrets/{}/db", t.namespace));
    assert!(restored.names("secret").is_empty());
    restored.run(&format!("secret create --name db --from-literal password={OTHER_PASSWORD}"));
    eventually("the function has its new secret", || restored.get("/f").status == 200);
    assert_eq!(restored.get("/f").ok(), OTHER_PASSWORD);
    assert_nothing_revealed(&data);
    stop(&restored);
}

/// No release may change this test's expectations, or remake the fixture. CONTRIBUTING.md says what is in it.
#[test]
fn the_data_directory_of_format_3_opens_whole() {
    let directory = Server::warm_directory();
    let fixture = fs::File::open(repository().join("tests/fixtures/data-directory-3.zip")).unwrap();
    zip::ZipArchive::new(fixture).unwrap().extract(directory.path().join("data")).unwrap();
    let key = directory.path().join("key");
    fs::write(&key, "33".repeat(32)).unwrap();
    let mut t = Tenant::on(Server::start_in_with(directory, &format!("--secrets-key-file {}", key.display())));
    t.namespace = "shop".into();
    let greet = |headers: &[(&str, &str)]| request("GET", &format!("{}/greet", t.router()), headers, ()).unwrap();
    let with_key = || greet(&[("x-api-key", "the-fixtures-key")]);
    assert_eq!(with_key().ok(), "ada hunter2 hunter2");
    assert_eq!([greet(&[]).status, with_key().status, with_key().status], [401, 200, 429]);
    assert_eq!((t.names("canary"), t.names("secret").len()), (vec!["next".into()], 2));
    assert_contains(&t.run("fn tools"), "shop-greet");
    stop(&t);
}

#[test]
fn a_kill_while_the_secrets_are_being_encrypted_loses_none() {
    let directory = Server::warm_directory();
    let fixture = fs::File::open(repository().join("tests/fixtures/data-directory-1.zip")).unwrap();
    zip::ZipArchive::new(fixture).unwrap().extract(directory.path().join("data")).unwrap();
    let mut t = Tenant::on(Server::start_in(directory));
    t.namespace = "shop".into();
    // These make the rewrite long enough to interrupt.
    t.write("large", PASSWORD.repeat(30_000));
    for index in 0..6 {
        t.run(&format!("secret create --name large-{index} --from-file large"));
    }
    let (flag, data) = (format!("--secrets-key-file {}", key_file(&t, 1)), t.server().data_dir());
    stop(&t);
    t.server_mut().reconfigure(&flag, Vec::new());
    let mut interrupted = Running::start(&mut t.server().serve_command(), &t.path("interrupted.log"));
    while !["resources.new", "server.json"].iter().any(|name| data.join(name).exists()) {
        interrupted.assert_alive();
        std::thread::sleep(Duration::from_millis(1));
    }
    interrupted.kill();

    restart(&t, &flag);
    assert_eq!((t.names("secret").len(), t.get("/greet/ada").ok()), (7, "hello ada, v2 hunter2 fast live".into()));
    assert_nothing_revealed(&data);
    stop(&t);
}

#[test]
fn the_directory_in_memory_is_required_and_may_be_small_or_forbid_execution() {
    let t = with_reader();
    t.deploy("once", &format!("console.log('loaded');{READER}"), "--secret db:db --onceonly");
    stop(&t);
    t.server_mut().reconfigure(&format!("--secrets-key-file {}", key_file(&t, 1)), Vec::new());
    let data = t.server().data_dir();
    let serve_with = |mount: &str| {
        let (serve, mut command) = (t.server().serve_command(), Command::new("unshare"));
        command.args([
            "--map-root-user",
            "--mount",
            "sh",
            "-c",
            &format!("mount {mount} /dev/shm && exec \"$@\""),
            "sh",
        ]);
        command.arg(serve.get_program()).args(serve.get_args());
        command.env_remove("XDG_RUNTIME_DIR").env("SCISSION_BUNDLES", "");
        command
    };
    Outcome::of(&mut serve_with(&format!("--bind {}", data.display()))).failed_with("needs a directory in memory");
    assert_eq!(stored_format(&data), 1);

    let mut small = Running::start(&mut serve_with("-t tmpfs -o size=16m none"), &t.path("small.log"));
    eventually("the server listens", || data.join("server.json").exists());
    assert_eq!(t.run("fn test --name once").trim(), PASSWORD);
    eventually("a snapshot leaves the room to secrets", || small.output().contains("too little room for secrets"));
    small.terminate();
    assert!(small.child.wait().unwrap().success());

    let _server = Running::start(&mut serve_with("-t tmpfs -o noexec none"), &t.path("noexec.log"));
    eventually("the server listens", || data.join("server.json").exists());
    let loads_after_a_call = || {
        assert_eq!(t.run("fn test --name once").trim(), PASSWORD);
        t.run("fn log --name once").matches("loaded").count()
    };
    eventually("instances start from the snapshot", || {
        [(); 3].map(|()| loads_after_a_call()).is_sorted_by(|a, b| a == b)
    });
}

#[test]
fn a_key_that_is_malformed_or_badly_placed_is_refused() {
    let t = Tenant::new();
    let (data, key) = (t.path("data"), BASE64_STANDARD.encode(noise(32, 1)));
    t.write("short", &key[..24]).write("raw", noise(32, 1)).write("data/key", &key).write("shared/key", &key);
    symlink(t.path("data/key"), t.path("link")).unwrap();
    for (given, cause) in [
        ("absent", "--secrets-key-file absent: cannot read"),
        ("short", "has 18 bytes, and needs 32; make one with `openssl rand -base64 32`"),
        ("raw", "not one line of base64 or hexadecimal"),
        ("data/key", "inside the data directory"),
        ("link", "inside the data directory"),
        ("shared/key --volume v=shared", "functions could read it"),
        (&key, "save the key in a file"),
    ] {
        assert!(!refusal(&t, &data, &format!("--secrets-key-file {given}"), cause).contains(&key[..24]));
    }
    assert_eq!(fs::read_dir(data).unwrap().count(), 1);
}

#[test]
fn what_an_earlier_release_would_serve_wrongly_raises_the_format() {
    let t = with_reader();
    assert_eq!(formats(&t), [1, 1]);
    t.run("route create --name limited --url /@/limited --function f --rate-limit 5/m");
    assert_eq!(formats(&t), [3, 3]);
    t.run("route delete --name limited");
    assert_eq!(formats(&t), [1, 3]);
    t.run("fn update --name f --env-from-secret db");
    assert_eq!(formats(&t), [3, 3]);
    assert_contains(&t.run("restore all.zip --data-dir restored"), "resources into");
    assert_eq!(stored_format(&t.path("restored")), 3);
}
