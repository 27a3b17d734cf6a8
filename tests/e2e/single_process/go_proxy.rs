//! Modules from a proxy on loopback. Go's own `go mod tidy` writes the go.sum from the same proxy.

use std::fs;

use super::go::answering;
use crate::support::{
    Outcome, Server, Tenant, assert_contains,
    go::{Proxy, native_go},
    registry::Fault,
};

const UPDATE: &str = "fn update --name f --source-files app";

/// `Greet` needs base v1.1.0, though there is a later one.
fn start() -> (Proxy, Tenant) {
    let proxy = Proxy::start();
    for version in ["v1.0.0", "v1.1.0", "v1.2.0"] {
        proxy.publish(
            "example.test/base",
            version,
            "",
            &[("base.go", &format!("package base\nconst Version = {version:?}"))],
        );
    }
    let greet = "package deep\nimport \"example.test/base\"\nvar Text = \"greet \" + base.Version";
    proxy.publish("example.test/Greet", "v0.1.0", "require example.test/base v1.1.0", &[("deep/deep.go", greet)]);
    let server = Server::start_with("", vec![("GOPROXY", format!("{},direct", proxy.server.url))]);
    let t = Tenant::on(server);
    t.write("app/main.go", answering("\"example.test/Greet/deep\"", "deep.Text"));
    (proxy, t)
}

#[test]
fn modules_are_verified_against_go_sum_and_cached() {
    let (proxy, t) = start();
    t.write("app/go.mod", "module app\n\ngo 1.22\n");
    t.fail(
        "fn create --name f --url /@/f --source-files app",
        "no required module provides package example.test/Greet/deep",
    );
    let mut tidy = native_go("mod tidy");
    tidy.envs([("GOPROXY", &*proxy.server.url), ("GOSUMDB", "off"), ("GOFLAGS", "-modcacherw")])
        .env("GOMODCACHE", t.path("modules"));
    Outcome::of(tidy.current_dir(t.path("app"))).succeeded();
    let sums = fs::read_to_string(t.path("app/go.sum")).unwrap();

    t.write("app/go.sum", "").fail(UPDATE, "missing go.sum entry");
    let printed = t.write("app/go.sum", sums.replace("v1.1.0 h1:", "v1.1.0 h1:x")).fail(UPDATE, "checksum mismatch");
    assert_contains(&printed, "example.test/base@v1.1.0");
    proxy.server.inject("/example.test/base/@v/v1.1.0.zip", &[Fault::Status(404), Fault::Status(503), Fault::Cut]);
    t.write("app/go.sum", sums).fail(UPDATE, "the registry answered 404");
    t.run(UPDATE);
    assert_eq!(t.get("/f").ok(), "greet v1.1.0");

    proxy.server.take_requests();
    let printed = t
        .write("app/main.go", answering("\"example.test/Greet/deep\"", "deep.Text + \"!\""))
        .attempt(UPDATE)
        .succeeded()
        .stderr;
    assert_eq!(t.get("/f").ok(), "greet v1.1.0!");
    assert!(proxy.server.take_requests().is_empty() && !printed.contains("Compiled"), "{printed}");
}

#[test]
fn with_no_go_mod_imports_get_their_latest_versions() {
    let (proxy, t) = start();
    let printed = t.attempt("fn create --name f --url /@/f --source-files app").succeeded().stderr;
    assert_contains(&printed, "example.test/Greet@v0.1.0, example.test/base@v1.1.0");
    assert_eq!(t.get("/f").ok(), "greet v1.1.0");

    proxy.server.take_requests();
    t.write("app/main.go", answering("\"example.test/Greet/deep\"", "undefined")).fail(UPDATE, "undefined: undefined");
    assert!(proxy.server.take_requests().is_empty());
    t.write("app/main.go", answering("\"example.test/nowhere\"", "1"))
        .fail(UPDATE, "no module that provides package example.test/nowhere");

    for (name, version, directives) in [
        ("retracted", "v1.0.0", Some("")),
        ("retracted", "v1.1.0", Some("")),
        ("retracted", "v1.2.0", Some("retract [v1.1.0, v1.2.0]")),
        ("legacy", "v1.0.0", None),
        ("legacy", "v3.0.0+incompatible", None),
        ("adopted", "v1.5.0", Some("")),
        ("adopted", "v2.0.0+incompatible", None),
        ("early", "v0.1.0-rc.1", Some("")),
        ("withdrawn", "v1.0.0", Some("retract v1.0.0")),
    ] {
        let (module, source) = (format!("example.test/{name}"), format!("package {name}\nconst V = \"{version} \""));
        match directives {
            Some(directives) => proxy.publish(&module, version, directives, &[("v.go", &source)]),
            None => proxy.publish_legacy(&module, version, &[("v.go", &source)]),
        }
    }
    let imports = r#""example.test/retracted"; "example.test/legacy"; "example.test/adopted"; "example.test/early""#;
    t.write("app/main.go", answering(imports, "retracted.V, legacy.V, adopted.V, early.V")).run(UPDATE);
    assert_eq!(t.get("/f").ok(), "v1.0.0 v3.0.0+incompatible v1.5.0 v0.1.0-rc.1 ");
    t.write("app/main.go", answering("\"example.test/withdrawn\"", "withdrawn.V"))
        .fail(UPDATE, "every version of example.test/withdrawn is retracted");
}
