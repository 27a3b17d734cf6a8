//! Backups, and the data that earlier releases left.

use std::{
    fs,
    os::unix::fs::PermissionsExt,
    sync::atomic::{AtomicBool, Ordering::SeqCst},
};

use crate::support::{FILES, Server, Tenant, answering, assert_contains, eventually, noise, repository, request, zips};

fn in_namespace(server: Server, namespace: &str) -> Tenant {
    let mut t = Tenant::on(server);
    t.namespace = namespace.into();
    t
}

#[test]
fn a_backup_taken_amid_updates_and_collections_restores_everything() {
    let t = Tenant::new();
    t.run("secret create --name db --from-literal password=hunter2");
    t.write("app/index.js", FILES)
        .write("app/data", noise(600_000, 1))
        .publish("f", "--source-files app --secret db:db");
    t.deploy("busy", &answering("0"), "");
    let (token, is_done) = (t.run("token create --name ci"), AtomicBool::new(false));
    std::thread::scope(|scope| {
        scope.spawn(|| {
            for version in (1..).take_while(|_| !is_done.load(SeqCst)) {
                t.write("busy.js", answering(&version.to_string())).run("fn update --code busy.js");
                t.run("storage gc --grace 0");
            }
        });
        let saved = [(); 5].map(|()| t.attempt("backup all.zip"));
        is_done.store(true, SeqCst);
        saved.into_iter().for_each(|outcome| drop(outcome.succeeded()));
    });
    assert_eq!(t.path("all.zip").metadata().unwrap().permissions().mode() & 0o777, 0o600);
    t.fail("restore all.zip", "another server is using");

    let directory = Server::warm_directory();
    let restore = format!("restore all.zip --data-dir {}", directory.path().join("data").display());
    t.run(&restore);
    t.fail(&restore, "has data already");
    let restored = in_namespace(Server::start_in(directory), &t.namespace);
    assert_eq!(restored.get("/f?path=/secrets/db/password").ok(), "hunter2");
    restored.get("/busy").ok().parse::<u32>().unwrap();
    let authorization = format!("Bearer {}", token.trim());
    request("GET", &restored.api_url("/v2/namespaces/@/functions"), &[("authorization", &authorization)], ())
        .unwrap()
        .ok();
    restored.run("secret update --name db --from-literal password=hunter3");
    assert_eq!(restored.get("/f?path=/secrets/db/password").ok(), "hunter3");
    restored.run(&format!("pkg rebuild --name {}", restored.package_of("f")));
}

#[test]
fn what_is_no_backup_or_a_newer_one_is_refused_and_a_lost_archive_is_named() {
    let t = Tenant::new();
    for (zip, cause) in [
        (b"text".to_vec(), "truncated or damaged"),
        (zips::plain(&[("a.js", b"")]), "is not a backup"),
        (zips::plain(&[("resources.json", br#"{"formatVersion":4,"version":1,"objects":{}}"#)]), "upgrade Scission"),
    ] {
        t.write("bad.zip", zip).fail("restore bad.zip --data-dir new", cause);
        assert_eq!(fs::read_dir(t.path("new")).unwrap().count(), 0);
    }
    t.deploy("f", FILES, "");
    let id = t.archives().remove(0);
    t.api("DELETE", &format!("/v1/archive?namespace=@&id={id}"), ()).ok();
    assert_contains(&t.fail("backup all.zip", "some archives cannot be read"), &id);
    assert_contains(&t.attempt("restore all.zip.partial --data-dir new").succeeded().stderr, &id);
}

/// No release may change this test's expectations, or remake the fixture. CONTRIBUTING.md says what is in it.
#[test]
fn the_data_directory_of_format_1_opens_whole() {
    let directory = Server::warm_directory();
    let fixture = fs::File::open(repository().join("tests/fixtures/data-directory-1.zip")).unwrap();
    zip::ZipArchive::new(fixture).unwrap().extract(directory.path().join("data")).unwrap();
    let t = in_namespace(Server::start_in(directory), "shop");
    assert_eq!([t.get("/greet/ada").ok(), t.get("/split").ok()], ["hello ada, v2 hunter2 fast live", "plain"]);
    eventually("all is ready", || !t.run("check").contains("; not "));
    let counts = ["env", "pkg", "fn", "route", "timer", "secret", "configmap", "token"].map(|noun| t.names(noun).len());
    assert_eq!(counts, [5, 2, 2, 2, 1, 1, 1, 1]);
    let authorization = "Bearer the-fixtures-token";
    request("GET", &t.api_url("/v2/namespaces/@/functions"), &[("authorization", authorization)], ()).unwrap().ok();
    assert_contains(&t.run("pkg getsrc --name greet"), "v2");
    t.run("timer run --name nightly");
    let first =
        t.json("fn versions --name greet")["items"].as_array().unwrap().last().unwrap()["metadata"]["name"].clone();
    t.run(&format!("fn rollback --name greet --to {}", first.as_str().unwrap()));
    assert_eq!(t.get("/greet/ada").ok(), "hello ada, v1 hunter2 fast live");
}
