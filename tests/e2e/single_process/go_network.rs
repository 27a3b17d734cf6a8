//! Go functions' sockets, TLS and database drivers, beside the same code built natively.

use std::fs;

use serde_json::{Value, json};

use crate::support::{
    Backend, Backends, Loopback, Server, Tenant, assert_contains, eventually, free_address,
    go::{serve_natively, vendored},
    repository, request,
};

fn ask(t: &Tenant, path: &str, backends: &Backends, changes: Value) -> Value {
    let mut settings = backends.settings();
    changes.as_object().unwrap().iter().for_each(|(name, value)| settings[name] = value.clone());
    serde_json::from_str(&t.post(path, "application/json", settings.to_string()).ok()).unwrap()
}

#[test]
fn sockets_tls_and_transports_behave_as_natively() {
    let (backends, proxy) = (Backends::start(&[Backend::Https]), Loopback::serving(b"proxied ".into()));
    let variables = vec![
        ("SSL_CERT_FILE", backends.file("ca.pem").display().to_string()),
        ("HTTP_PROXY", format!("http://{}", proxy.authority)),
        ("NO_PROXY", String::new()),
    ];
    let (t, source) = (Tenant::on(Server::start_with("", variables)), repository().join("tests/go"));
    let (_native, native) = serve_natively(&t, &source, &[]);
    t.publish("f", &format!("--source-files {}", source.display()));

    t.run("fn update --name f --allow-host behind-proxy.test:80");
    assert_eq!(t.get("/f/own-transports?url=http://behind-proxy.test").ok(), "proxied proxied ");
    assert_eq!(t.get("/f/own-transports?url=http://f.function.internal/hello").ok(), "HelloHello");

    t.run(&format!("fn update --name f --concurrency 1 {}", backends.grants()));
    let cases = ["own transport", "clone", "client certificate", "changed default", "tls.Dial"];
    backends.assert_as_native(&t, "f", &format!("http://{native}"), &cases);
    trust_follows_the_system_unless_the_function_says_otherwise(&t, &backends);
    plain_sockets_behave_as_natively_and_last_as_long_as_their_instance(&t, &native);
}

fn trust_follows_the_system_unless_the_function_says_otherwise(t: &Tenant, backends: &Backends) {
    let ask = |changes| ask(t, "/f", backends, changes);
    let connected = |chains| json!({ "returned": [0x304, ["localhost"], chains] });
    assert_eq!(ask(json!({ "case": "system roots" })), connected(1));
    assert_eq!(ask(json!({ "case": "untouched default" }))["returned"]["hasTLS"], false, "the host connects");
    let misnamed = ask(json!({ "case": "untouched default", "host": "127.0.0.1" }));
    assert_contains(&misnamed.to_string(), "tls: failed to verify certificate");

    let reports = || t.run("fn log --name f --recordcount 99").matches("verif").count();
    let before = reports();
    for case in ["own verification", "unverified", "unverified"] {
        assert_eq!(ask(json!({ "case": case, "host": "127.0.0.1" })), connected(0));
    }
    eventually("the log says once that verification is off", || reports() == before + 1);

    t.run("fn update --name f -e SSL_CERT_FILE=/tmp/roots.pem -e SSL_CERT_DIR=/tmp/none");
    assert_eq!(ask(json!({ "case": "system roots" })), connected(1));
    t.run("fn update --name f -e SSL_CERT_FILE=/tmp/other.pem -e SSL_CERT_DIR=/tmp/none");
    let other = fs::read_to_string(backends.file("other-ca.pem")).unwrap();
    assert_contains(&ask(json!({ "case": "system roots", "ca": other })).to_string(), "signed by unknown authority");
}

fn plain_sockets_behave_as_natively_and_last_as_long_as_their_instance(t: &Tenant, native: &str) {
    let natively = |path: &str| request("GET", &format!("http://{native}{path}"), &[], ()).unwrap().ok();
    let (peers, closed) = (natively("/peers/start"), free_address());
    let (peer, http) = peers.split_once(' ').unwrap();
    let grants = [peer, http, &closed, &peer.replace("127.0.0.1", "localhost")].join(" --allow-host ");
    t.run(&format!("fn update --name f --allow-host {grants}"));
    let query = format!("?peer={peer}&http={http}&closed={closed}");
    let get = |path: &str| t.get(&format!("/f{path}{query}")).ok();
    assert_eq!(get("/sockets"), natively(&format!("/sockets{query}")));
    let wakeups: u32 = get("/wakeups").parse().unwrap();
    assert!(wakeups < 10, "a goroutine that waits was scheduled about {} times", wakeups * 8);

    // The instance is replaced once, when its optimised code is ready.
    eventually("an instance keeps its connections, and replaces one that the server has closed", || {
        let (first, second) = (get("/kept"), get("/kept"));
        natively("/peers/hang-up");
        let third = get("/kept");
        first == second && third != second && third.split(' ').next() == second.split(' ').next()
    });
    eventually("the kept connection is open", || !get("/kept").is_empty() && natively("/peers/echoes") == "1");
    t.run("fn update --name f -e REVISION=2");
    eventually("it closes with its instance", || natively("/peers/echoes") == "0");
}

#[test]
#[ignore = "slow: run by `cargo xtask test full`"]
fn database_drivers_work_over_tls_as_natively() {
    let (t, backends) = (Tenant::new(), Backends::start(&[Backend::Postgres, Backend::MySql, Backend::Redis]));
    let source = vendored("drivers");
    let (_native, native) = serve_natively(&t, &source, &[]);
    t.publish("drivers", &format!("--source-files {} --concurrency 1 {}", source.display(), backends.grants()));
    backends.assert_as_native(&t, "drivers", &format!("http://{native}"), &["pgx", "pq", "mysql", "redis"]);
    eventually("a pool keeps its connection between requests", || {
        let [first, second] = [(); 2].map(|()| ask(&t, "/drivers", &backends, json!({ "case": "kept pool" })));
        assert!(first["returned"].is_number(), "{first}");
        first == second
    });
}
