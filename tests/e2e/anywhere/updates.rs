use std::sync::atomic::{AtomicBool, Ordering::SeqCst};

use crate::support::{Gate, HELLO, Running, Tenant, answering, assert_contains, at_once, eventually, guest};

#[test]
fn fault_15_a_working_deployment_clears_a_failed_build() {
    let t = Tenant::new();
    t.write("f.js", "(").fail("fn create --src f.js --url /@/f", "SyntaxError");
    assert_eq!(t.get("/f").status, 500);
    t.write("good.js", HELLO).run("fn update --name f --deploy good.js");
    assert_eq!(t.get("/f").ok(), "hello");
}

#[test]
fn fault_16_the_next_request_after_an_update_gets_the_new_code_and_none_fails() {
    let t = Tenant::new();
    t.deploy("f", &answering("0"), "");
    let finished = AtomicBool::new(false);
    at_once(2, |role| {
        while role == 1 && !finished.load(SeqCst) {
            t.get("/f").ok();
            std::thread::sleep(std::time::Duration::from_millis(2));
        }
        let seen = (1..=50).filter(|_| role == 0).map(|version| {
            let updated = t.write("f.js", answering(&version.to_string())).attempt("fn update --code f.js");
            (updated.code, t.get("/f").text) == (Some(0), version.to_string())
        });
        let stale = seen.filter(|fresh| !fresh).count();
        finished.store(true, SeqCst);
        assert_eq!(stale, 0);
    });
    let status = &t.json("fn get --name f")["status"];
    assert_eq!((status["revisions"].as_array().unwrap().len(), &status["revisions"][0]), (3, &status["serving"]));
}

#[test]
fn fault_17_a_change_of_settings_alone_takes_effect() {
    let t = Tenant::new();
    t.deploy(
        "f",
        "for (const name of 'ab') exports[name] = () => ({ status: 200, body: name + (process.env.X ?? '') });",
        "--entrypoint f.a",
    );
    for (flags, expected) in
        [("--entrypoint f.b", "b"), ("-e X=1", "b1"), ("--unset-env-var X", "b"), ("--entry f.a", "a")]
    {
        t.run(&format!("fn update --name f {flags}"));
        assert_eq!(t.get("/f").ok(), expected);
    }
}

#[test]
fn fault_18_an_environment_that_conflicts_with_the_packages_is_reported() {
    let t = Tenant::new();
    t.write("a.js", HELLO).run("pkg create --name p --code a.js");
    t.run(&format!("fn create --name other --code {}", guest("cgi")));
    for line in ["fn create --name f --pkg p --env wasm", "fn update --name other --pkg p --env wasm"] {
        t.fail(line, "the function's environment is wasm, but package p is for nodejs");
    }
    t.run("fn update --name other --pkg p");
    assert_eq!(t.run("fn test --name other"), "hello");
    t.run(&format!("fn update --name other --env wasm --code {}", guest("component")));
    assert_eq!(t.run("fn test --name other"), "hello from a component");
}

#[test]
fn a_failed_update_leaves_the_old_code_serving_with_its_old_settings() {
    let t = Tenant::new();
    t.deploy("f", "module.exports = () => ({ status: 200, body: process.env.X })", "-e X=old");
    for (source, flags) in [("(", "-e X=new"), ("throw new Error('no')", ""), ("exports.other = 1", "")] {
        t.write("f.js", source).fail(&format!("fn update --code f.js {flags}"), "last good revision is still serving");
        assert_eq!(t.get("/f").ok(), "old");
    }
    t.fail("fn update --code f.js", "entry point is missing");
}

#[test]
fn shared_code_changes_only_with_force_and_a_missing_import_fails_only_who_reaches_it() {
    let t = Tenant::new();
    t.write("app/a.js", answering("a")).write("app/b.js", answering("b")).run("pkg create --name p --source-files app");
    for name in ["a", "b"] {
        t.publish(name, &format!("--pkg p --entrypoint {name}"));
    }
    t.write("app/a.js", answering("a2")).write("app/b.js", "require('./gone')");
    t.fail("fn update --name a --source-files app", "also the code of: b; use --force");
    assert_eq!(t.get("/a").ok(), "a");

    let forced = t.attempt("fn update --name a --source-files app --force").succeeded();
    assert_contains(&forced.stderr, "b.js:1:9: error: Cannot find module './gone'");
    assert_eq!((t.get("/a").ok(), t.get("/b").ok()), ("a2".into(), "b".into()));
}

/// A function that does not finish loading until the gate opens.
const HELD: &str = "await fetch(process.env.GATE); export default () => ({ status: 200, body: 'held' });";

#[test]
fn the_same_create_completes_one_that_was_interrupted() {
    let (t, gate) = (Tenant::new(), Gate::start());
    t.write("f.mjs", HELD).write("other/f.mjs", format!("{HELD}\n"));
    let create = |name: &str| format!("fn create --name {name} --code f.mjs --url /@/{name} {}", gate.flags());
    for name in ["f", "bare"] {
        let mut creating = Running::start(&mut t.command(&create(name)), &t.path("log"));
        eventually("the create waits", || creating.output().contains(&format!("Loading {name}")));
        creating.kill();
    }
    // This leaves what a create does that is interrupted between its first two writes.
    t.run(&format!("pkg delete --force --name {}", t.package_of("bare")));
    assert!(t.names("route").is_empty());

    for (old, new) in [("f.mjs", "other/f.mjs"), ("/@/f", "/@/g"), ("--code", "-e A=1 --code")] {
        t.fail(&create("f").replace(old, new), "already exists");
    }
    gate.open();
    for name in ["f", "bare"] {
        t.run(&create(name));
        assert_eq!(t.get(&format!("/{name}")).ok(), "held");
        t.fail(&create(name), "already exists");
    }
    assert_eq!((t.names("pkg").len(), t.names("route").len()), (2, 2));
}

#[test]
fn the_same_rollback_completes_one_that_was_interrupted() {
    let t = Tenant::new();
    t.deploy("f", &answering("old"), "");
    let old = t.json("fn get --name f")["status"]["serving"].as_str().unwrap().to_owned();
    t.write("f.js", answering("new")).run("fn update --code f.js");
    t.run("fn rollback --name f");
    // This leaves what a rollback does that is interrupted before its last write.
    t.run(&format!("fn update --name f --annotation 'scission.io/unfinished=rollback {old}'"));
    assert_contains(&t.run("fn rollback --name f"), &old);
    assert_eq!(t.get("/f").ok(), "old");
    t.run("fn rollback --name f");
    assert_eq!(t.get("/f").ok(), "new");
}
