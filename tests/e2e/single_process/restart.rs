use std::{
    fs,
    net::TcpStream,
    os::unix::fs::PermissionsExt,
    path::{Path, PathBuf},
};

use crate::support::{
    GATED, Gate, HELLO, Outcome, Server, Tenant, answering, assert_contains, eventually, guest, noise, release_builds,
};

pub fn files_under(directory: &Path) -> Vec<PathBuf> {
    walkdir::WalkDir::new(directory)
        .into_iter()
        .flatten()
        .filter(|entry| entry.file_type().is_file())
        .map(|entry| entry.into_path())
        .collect()
}

/// By replacing the file, which may be a link to one that other tests use.
pub fn corrupt(path: &Path) {
    let mut bytes = fs::read(path).unwrap();
    let middle = bytes.len() / 2;
    bytes[middle] ^= 0xff;
    fs::remove_file(path).unwrap();
    fs::write(path, bytes).unwrap();
}

#[test]
fn fault_22_every_function_answers_after_a_restart_and_a_corrupt_archive_is_named() {
    let t = Tenant::on(Server::start(""));
    t.add_toy_environment("");
    t.deploy("js", HELLO, "");
    t.write("a.toy", "toy").publish("toy", "--code a.toy");
    t.publish("wasm", &format!("--code {}", guest("component")));
    let assert_all_answer = || {
        assert_eq!(["/js", "/toy", "/wasm"].map(|path| t.get(path).ok()), ["hello", "TOY", "hello from a component"])
    };

    t.server_mut().restart(|_| {});
    assert_all_answer();
    assert_eq!(t.server().metric("scission_builds_total"), 0);

    let package = t.package_of("js");
    let id = t.json(&format!("pkg info --name {package}"))["status"]["deployment"]["checksum"]["sum"]
        .as_str()
        .unwrap()
        .to_owned();
    t.server_mut().restart(|data| {
        fs::remove_dir_all(data.join("cache/packages")).unwrap();
        corrupt(files_under(&data.join("storage")).iter().find(|path| path.ends_with(&id)).unwrap());
    });
    assert_eq!(t.get("/js").status, 500);
    assert_contains(&t.run("fn log --name js"), &format!("archive {id} is corrupt"));
    t.fail(&format!("pkg getdeploy --name {package}"), &format!("archive {id} is corrupt"));
    t.run(&format!("pkg rebuild --name {package}"));
    assert_all_answer();
}

#[test]
fn compiled_code_is_reused_and_made_again_if_it_was_tampered_with() {
    let t = Tenant::on(Server::start(""));
    let code = || files_under(&t.server().data_dir().join("cache/code"));
    let before = code();
    t.publish("f", &format!("--code {}", guest("component")));
    let compiled =
        code().into_iter().find(|path| !before.contains(path) && path.extension().unwrap() == "cwasm").unwrap();
    let inode = || std::os::unix::fs::MetadataExt::ino(&compiled.metadata().unwrap());
    let (first, sound) = (inode(), fs::read(&compiled).unwrap());

    t.server_mut().restart(|_| {});
    assert_eq!((t.get("/f").status, inode()), (200, first));
    t.server_mut().restart(|_| corrupt(&compiled));
    assert_eq!(t.get("/f").status, 200);
    assert!(fs::read(&compiled).unwrap() == sound);
}

#[test]
fn fault_8_a_looping_builder_fails_at_its_deadline_and_a_restart_leaves_nothing_running() {
    let t = Tenant::on(Server::start("--build-timeout 3"));
    t.add_toy_environment("");
    t.write("a.toy", "a").fail("pkg create --name looping --code a.toy --buildcmd spin", "time limit of 3 s");
    assert_contains(&t.run("pkg info --name looping"), "run 1 of spin");
    assert_eq!(t.run("pkg list --status running").lines().count(), 1);

    // This server has the default time limit, so that the held build does not race against a short one.
    let t = Tenant::on(Server::start(""));
    t.add_toy_environment("");
    t.write("a.toy", "a").run("fn create --code a.toy --buildcmd held --no-wait");
    eventually("it is running", || t.run("pkg list").contains("running"));
    t.server_mut().restart(|_| {});
    eventually("it is ready", || {
        release_builds(&t.server().data_dir().join("cache/builds"));
        t.run("fn list").contains("Ready")
    });
    assert_eq!(t.run("pkg list --status running").lines().count(), 1);
    assert_eq!(t.run("fn test --name a"), "A");
}

#[test]
fn fault_20_disk_use_returns_to_its_baseline_after_a_hundred_updates() {
    let t = Tenant::on(Server::start(""));
    let update = |verb: &str, version: u64| {
        t.write("app/index.js", answering(&version.to_string())).write("app/data.bin", noise(600_000, version));
        t.run(&format!("fn {verb} --source-files app"));
    };
    let disk_use =
        || files_under(&t.server().data_dir()).iter().filter_map(|path| Some(path.metadata().ok()?.len())).sum::<u64>();
    update("create", 0);
    let baseline = disk_use();
    (1..=100).for_each(|version| update("update", version));
    // Two more revisions are kept.
    eventually("disk use is near its baseline", || disk_use() < baseline + 2_000_000);
    assert_eq!(t.run("fn test --name app"), "100");
}

#[test]
fn one_server_has_the_data_directory_and_its_secrets_are_private() {
    let t = Tenant::on(Server::start(""));
    Outcome::of(&mut t.server().serve_command()).failed_with("another server is using");
    for file in ["server.json", "admin-token", "signing-key"] {
        assert_eq!(t.server().data_dir().join(file).metadata().unwrap().permissions().mode() & 0o777, 0o600, "{file}");
    }
    let (api, token) = (t.api_url(""), t.server().token.clone());
    let elsewhere = |token: &str| {
        Outcome::of(
            t.command("fn list")
                .env("SCISSION_DATA_DIR", t.path("none"))
                .env("SCISSION_SERVER", &api)
                .env("SCISSION_TOKEN", token),
        )
    };
    elsewhere(&token).succeeded();
    elsewhere("wrong").failed_with("token is not valid");
    t.fail("fn list --data-dir none", "no server is running");
}

#[test]
fn termination_lets_a_request_in_flight_finish() {
    let (t, gate) = (Tenant::on(Server::start("")), Gate::start());
    t.deploy("f", GATED, &gate.flags());
    let router = t.router();
    let terminate = || {
        t.server().process.terminate();
        eventually("the router stops listening", || TcpStream::connect(router.trim_start_matches("http://")).is_err());
    };
    assert_eq!(gate.hold(1, |_| t.get("/f?hold=1").ok(), terminate), ["1"]);
    assert!(t.server_mut().process.child.wait().unwrap().success());
}

#[test]
fn check_fails_for_corrupt_archives_and_the_same_code_mends_them() {
    let t = Tenant::on(Server::start(""));
    t.write("app/index.js", HELLO).write("app/data.bin", noise(1_500_000, 1)).publish("f", "--source-files app");
    t.server_mut().restart(|data| {
        fs::remove_dir_all(data.join("cache/packages")).unwrap();
        files_under(&data.join("storage")).iter().for_each(|path| corrupt(path));
    });
    assert_eq!(t.get("/f").status, 500);
    let found = t.attempt("check").failed_with("does not work").stdout;
    assert_contains(&found, &format!("function {}/f: archive", t.namespace));
    assert_eq!(found.matches("is corrupt").count(), 2, "{found}");

    t.run("fn update --name f --source-files app");
    assert_eq!(t.get("/f").ok(), "hello");
    t.run("check");
}

#[test]
fn an_empty_damaged_or_missing_database_is_refused() {
    let t = Tenant::on(Server::start(""));
    t.run("configmap create --name kept --from-literal a=1");
    let mut serve = t.server().serve_command();
    t.server_mut().restart(|data| {
        let (database, aside) = (data.join("resources.redb"), data.join("aside"));
        fs::rename(&database, &aside).unwrap();
        Outcome::of(&mut serve).failed_with("resources.redb is missing");
        for (length, problem) in [(0, "resources.redb is empty"), (8192, "resources.redb is damaged")] {
            fs::write(&database, vec![0; length]).unwrap();
            assert_contains(&Outcome::of(&mut serve).failed_with(problem).stderr, "scission restore");
        }
        fs::rename(&aside, &database).unwrap();
    });
    assert_eq!(t.names("configmap"), ["kept"]);
}

#[test]
fn superseded_archives_can_be_kept_for_the_command() {
    let t = Tenant::on(Server::start("--keep-superseded"));
    t.deploy("f", &answering("0"), "");
    for version in 1..5 {
        t.write("f.js", answering(&version.to_string())).run("fn update --code f.js");
    }
    // Without the flag, they would go in this time. A slow machine can only make the test miss that.
    std::thread::sleep(std::time::Duration::from_secs(5));
    assert_eq!(t.archives().len(), 5);
}
