//! Routes that admit only the holders of keys.

use serde_json::json;

use crate::support::{
    HEADERS, Tenant, WebSocket, assert_contains,
    cluster::CLUSTER,
    eventually,
    puppet::{ASYNC, Puppet, accepted},
};

const CHALLENGE: &str = "Bearer realm=\"scission\"";

/// Asserts a key's status after its secret has changed. Only on the cluster may that take a moment.
#[track_caller]
fn expect_status(t: &Tenant, key: &str, status: u16) {
    let ask = || t.send("GET", "/f", &[("x-api-key", key)], ()).status;
    match *CLUSTER {
        Some(_) => eventually("the change arrives", || ask() == status),
        None => assert_eq!(ask(), status, "{key}"),
    }
}

#[test]
fn a_key_admits_its_holder_by_name_until_its_secret_changes() {
    let (t, key) = (Tenant::new(), "X-API-Key: key-0");
    let other = t.neighbour();
    t.store("secret", "keys", "alice=key-0");
    other.store("secret", "keys", "alice=theirs");
    t.deploy("f", HEADERS, "--auth-keys keys");

    let missing = t.get("/f");
    assert_eq!((missing.status, missing.header("www-authenticate")), (401, CHALLENGE));
    assert_eq!(missing.json()["reason"], "Unauthorized");
    for (headers, status, error) in [
        ("X-API-Key: key-", 401, "invalid_token"),
        ("X-API-Key: KEY-0", 401, "invalid_token"),
        ("X-API-Key: alice", 401, "invalid_token"),
        ("X-API-Key: theirs", 401, "invalid_token"),
        ("Authorization: Bearer wrong", 401, "invalid_token"),
        ("X-API-Key: wrong | X-API-Key: key-0", 400, "invalid_request"),
        ("Authorization: Bearer key-0 | Authorization: Bearer wrong", 400, "invalid_request"),
    ] {
        let answer = t.send_raw(&format!("GET /@/f | {headers}"));
        assert_eq!(answer.status, status, "{headers}");
        assert_contains(answer.header("www-authenticate"), &format!("{CHALLENGE}, error=\"{error}\""));
        assert!(!answer.text.contains("key-0"));
    }
    for headers in ["X-API-Key:", "Authorization: Bearer", "Authorization: Basic key-0", "X-Fission-Auth-Key: alice"] {
        assert_eq!(t.send_raw(&format!("GET /@/f?key=key-0 | {headers}")).status, 401, "{headers}");
    }
    assert_eq!(
        ["HEAD /@/f".into(), format!("HEAD /@/f | {key}")].map(|line: String| t.send_raw(&line).status),
        [401, 200]
    );
    assert_eq!(WebSocket::handshake(&t.url("/f"), &[]).err().unwrap().status, 401);

    // The function learns the key's name and never the key, and keeps a login that is meant for itself.
    let seen = |headers: &[(&str, &str)]| {
        let seen = t.send("GET", "/f", headers, ()).json();
        json!(["x-fission-auth-key", "x-api-key", "authorization"].map(|name| &seen[name]))
    };
    assert_eq!(seen(&[("authorization", "bearer key-0")]), json!(["alice", null, null]));
    assert_eq!(seen(&[("x-api-key", "key-0"), ("authorization", "Bearer key-0")]), json!(["alice", null, null]));
    assert_eq!(seen(&[("x-api-key", "key-0"), ("authorization", "Bearer own")]), json!(["alice", null, "Bearer own"]));
    assert_eq!(seen(&[("x-api-key", "key-0"), ("connection", "x-fission-auth-key")]), json!(["alice", null, null]));

    t.run("route create --function f --url /@/open");
    let forged = [
        "X-Fission-Auth-Key",
        "X-Fission-Auth-Subject",
        "X-Fission-Auth-Claims",
        "X_Fission_Auth_Key",
        "X.Fission.Auth.Key",
    ];
    let forged = forged.map(|name| format!("{name}: forged")).join(" | ");
    for path in ["/@/f", "/@/open"] {
        let seen = t.send_raw(&format!("GET {path} | {key} | {forged}")).ok();
        assert!(!seen.contains("forged"), "{seen}");
        assert_eq!(seen.contains("alice"), path == "/@/f", "{seen}");
    }

    for turn in 1..=5 {
        t.store("secret", "keys", &format!("alice=key-{turn}"));
        expect_status(&t, &format!("key-{}", turn - 1), 401);
        expect_status(&t, &format!("key-{turn}"), 200);
    }
    assert!(!t.run("route get --name f -o json").contains("key-5"));

    t.run("route update --name f --rate-limit 2/d --rate-limit-by key");
    expect_status(&t, "key-5", 200);
    eventually("every router has run out", || t.send("GET", "/f", &[("x-api-key", "key-5")], ()).status == 429);
}

#[test]
fn a_route_guards_queued_calls_and_functions_calls_but_a_call_by_name_has_no_route() {
    let (t, key) = (Tenant::new(), ("x-api-key", "k1"));
    t.store("secret", "keys", "billing=k1");
    let f = Puppet::deploy(&t, "f", "--async");
    t.run("route create --function f --url /@/queued --method POST --auth-keys keys --invocation-mode async");
    t.run("route create --function f --url /@/direct --method POST --auth-keys keys");
    let forged = ("x-fission-auth-key", "forged");

    assert_eq!(t.send("POST", "/queued", &[], "refused").status, 401);
    assert_eq!(t.send("POST", "/direct", &[ASYNC], "refused").status, 401);
    f.await_state(&accepted(&t.send("POST", "/queued", &[key, forged], "queued")), "succeeded");

    let by_route = format!("http://router.fission/{}/direct", t.namespace);
    assert_eq!(f.fetch("POST", &by_route, &[forged], "refused").status, 401);
    f.fetch("POST", &by_route, &[key], "by route").ok();
    f.fetch("POST", "http://f.function.internal", &[forged], "by name").ok();
    t.run("fn test --name f --method POST --body tested");

    let jobs = f.jobs();
    let seen: Vec<_> =
        jobs.iter().map(|job| json!([job.text(), job.header("x-fission-auth-key"), job.header("x-api-key")])).collect();
    assert_eq!(
        json!(seen),
        json!([
            ["queued", "billing", null],
            ["by route", "billing", null],
            ["by name", null, null],
            ["tested", null, null]
        ])
    );
}
