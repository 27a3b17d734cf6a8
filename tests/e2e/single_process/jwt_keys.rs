//! How one router finds, keeps and replaces an issuer's keys, and what it does when it cannot.

use std::{
    process::Command,
    sync::{Arc, Mutex},
};

use serde_json::json;

use crate::support::{
    Answer, Loopback, Outcome, Server, Tenant, assert_contains, at_once, eventually,
    issuer::{DISCOVERY, Issuer, KEYS, assert_invalid, guard, present},
    repository, respond, send_head,
};

#[track_caller]
fn assert_unavailable(answer: &Answer, cause: &str) {
    assert_eq!(answer.status, 503, "{}", answer.text);
    assert_contains(&answer.text, cause);
    assert!(!answer.text.contains("127.0.0.1") && !answer.text.contains("localhost"), "{}", answer.text);
}

#[test]
fn a_new_key_works_at_once_but_callers_cannot_flood_the_issuer() {
    let (t, issuer) = (Tenant::new(), Issuer::start());
    let [old, new, unknown] = ["p256", "p256.new", "p256.unknown"].map(|key| issuer.token_of(key));
    issuer.guard(&t, "a", "");
    issuer.guard(&t, "b", "");
    at_once(8, |index| present(&t, ["a", "b"][index % 2], &old).ok());
    t.run("route delete --name b");
    t.run("route update --name a --jwt-audience api,web");
    present(&t, "a", &old).ok();
    assert_eq!([issuer.count(DISCOVERY), issuer.count(KEYS)], [1, 1]);

    issuer.publish(&["p256.new"]);
    at_once(8, |_| present(&t, "a", &new).ok());
    assert_eq!(issuer.count(KEYS), 2);
    assert_invalid(&present(&t, "a", &old), "none of the issuer's keys");

    at_once(4, |_| (0..50).for_each(|_| assert_invalid(&present(&t, "a", &unknown), "none of the issuer's keys")));
    assert!(issuer.count(KEYS) < 20, "{}", issuer.count(KEYS));
    present(&t, "a", &new).ok();
}

#[test]
fn known_keys_serve_while_the_issuer_is_down_but_only_their_own_namespace() {
    let (t, mut issuer) = (Tenant::new(), Issuer::start());
    let neighbour = t.neighbour();
    let [known, unknown] = ["p256", "p256.new"].map(|key| issuer.token_of(key));
    issuer.guard(&t, "r", "");
    issuer.guard(&neighbour, "r", "");
    present(&t, "r", &known).ok();

    issuer.process.kill();
    for _ in 0..3 {
        assert_unavailable(&present(&t, "r", &unknown), "cannot be reached");
    }
    present(&t, "r", &known).ok();
    let log = t.server().process.output();
    let warnings: Vec<_> = log.lines().filter(|line| line.contains("cannot get a token issuer's keys")).collect();
    assert!(
        matches!(warnings[..], [line] if line.contains("Connection refused") && line.contains(&t.namespace)),
        "{log}"
    );
    assert_unavailable(&present(&neighbour, "r", &known), "cannot be reached");
}

#[test]
fn keys_are_found_by_either_discovery_or_by_their_url_and_each_fault_is_named() {
    let (t, issuer) = (Tenant::new(), Issuer::start());
    let (origin, keys) = (&issuer.origin, format!("{}{KEYS}", issuer.origin));
    let discover = |name: &str, path: &str, jwks_uri: &str, end: &str| {
        let url = format!("{origin}/{name}{end}");
        issuer.answer(path, json!({ "body": { "issuer": format!("{origin}/{name}/"), "jwks_uri": jwks_uri } }));
        guard(&t, name, &format!("--jwt-issuer {url}"));
        present(&t, name, &issuer.token(json!({ "iss": url })))
    };
    let openid = |name: &str| format!("/{name}/.well-known/openid-configuration");
    // This is the same server, under a name that the route's owner did not give.
    let elsewhere = keys.replace("127.0.0.1", "localhost");
    assert_unavailable(&discover("led", &openid("led"), &elsewhere, "/"), "led to another host");
    assert_unavailable(&discover("other", &openid("other"), &keys, ""), "names another issuer");
    assert_unavailable(&discover("absent", "/nowhere", &keys, "/"), "discovery document got 404");
    assert_eq!(issuer.count(KEYS), 0);
    discover("oauth", "/.well-known/oauth-authorization-server/oauth", &keys, "/").ok();

    let token = issuer.token(json!({ "iss": "urn:me" }));
    let fetch = |name: &str, answer| {
        issuer.answer(&format!("/{name}?p=1"), answer);
        guard(&t, name, &format!("--jwt-issuer urn:me --jwt-jwks {origin}/{name}?p=1"));
        present(&t, name, &token)
    };
    let redirect = |to: &str| json!({ "status": 302, "headers": { "location": to } });
    fetch("moved", redirect(KEYS)).ok();
    for (name, answer, cause) in [
        ("away", redirect(&elsewhere), "led to another host"),
        ("loop", redirect("/loop?p=1"), "more than 3 redirects"),
        ("broken", json!({ "status": 500 }), "key set got 500"),
        ("page", json!({ "body": "<html>" }), "not a key set"),
        ("empty", json!({ "body": { "keys": [{ "kty": "oct", "k": "AQAB" }] } }), "no public key"),
        ("many", json!({ "body": { "keys": vec![issuer.jwk("p256"); 101] } }), "more than 100 keys"),
        ("huge", json!({ "body": issuer.key_set(&["p256"]), "padding": 1 << 20, "hangs": true }), "256 KiB"),
    ] {
        assert_unavailable(&fetch(name, answer), cause);
    }
    issuer.answer("/broken?p=1", json!({ "body": issuer.key_set(&["p256"]) }));
    present(&t, "broken", &token).ok();

    let create = "route create --name bad --function f --url /@/bad --jwt-issuer";
    t.fail(&format!("{create} {origin}"), "(--jwt-audience) is required");
    t.fail(&format!("{create} urn:me --jwt-audience api"), "without auth.jwt.jwksUri (--jwt-jwks)");
}

#[test]
fn a_confined_namespace_cannot_fetch_keys_from_a_private_address() {
    let (t, issuer) = (Tenant::on(Server::start("--private-hosts default")), Issuer::start());
    issuer.guard(&t, "literal", "");
    issuer.guard(&t, "named", &format!("--jwt-jwks {}{KEYS}", issuer.origin.replace("127.0.0.1", "localhost")));
    for route in ["literal", "named"] {
        assert_unavailable(&present(&t, route, &issuer.token_of("p256")), "ask the operator for --private-hosts");
    }
    assert_eq!([issuer.count(DISCOVERY), issuer.count(KEYS)], [0, 0]);
}

#[test]
fn an_issuer_needs_a_trusted_certificate_and_is_reached_through_the_operators_proxy() {
    let certificates = tempfile::tempdir().unwrap();
    let script = repository().join("tests/servers/certificates.sh");
    Outcome::of(Command::new("bash").arg(script).current_dir(&certificates)).succeeded();
    let issuer = Issuer::start_with_tls(certificates.path());
    let (seen, keys) = (Arc::<Mutex<Vec<String>>>::default(), issuer.key_set(&["p256"]).to_string());
    let heads = seen.clone();
    let proxy = Loopback::start(move |asked, stream| {
        heads.lock().unwrap().push(asked.head.clone());
        respond(stream, if asked.head.starts_with("GET") { 200 } else { 403 }, "", keys.as_bytes());
    });
    let (url, roots) = (format!("http://user:secret@{}", proxy.authority), certificates.path().join("ca.pem"));
    let mut variables = vec![("HTTP_PROXY", url.clone()), ("HTTPS_PROXY", url), ("NO_PROXY", String::new())];
    variables.push(("SSL_CERT_FILE", roots.display().to_string()));
    let (t, token) = (Tenant::on(Server::start_with("", variables)), issuer.token_of("p256"));
    let fetch = |name: &str, flags: &str| {
        issuer.guard(&t, name, flags);
        present(&t, name, &token)
    };

    fetch("trusted", "").ok();
    let misnamed = format!("--jwt-jwks {}{KEYS}", issuer.origin.replace("localhost", "127.0.0.1"));
    assert_unavailable(&fetch("misnamed", &misnamed), "TLS failed");
    // Only the proxy is given these names.
    fetch("forwarded", "--jwt-jwks http://issuer/keys").ok();
    assert_unavailable(&fetch("tunnelled", "--jwt-jwks https://issuer.test/keys"), "cannot be reached");
    let seen = seen.lock().unwrap();
    let lines: Vec<_> = seen.iter().filter_map(|head| head.lines().next()).collect();
    assert_eq!(lines, ["GET http://issuer/keys HTTP/1.1", "CONNECT issuer.test:443 HTTP/1.1"]);
    assert!(seen.iter().all(|head| head.contains("dXNlcjpzZWNyZXQ=")));
}

#[test]
fn a_limit_by_subject_counts_each_subjects_valid_tokens_together() {
    let (t, issuer) = (Tenant::new(), Issuer::start());
    issuer.guard(&t, "r", "--rate-limit 2/h --rate-limit-by subject");
    let forged = issuer.sign("p256.rogue", json!({ "kid": "p256" }), json!({}));
    assert_eq!([(); 3].map(|()| present(&t, "r", &forged).status), [401; 3]);
    let status = |subject| present(&t, "r", &issuer.token(json!({ "sub": subject, "jti": fastrand::u32(..) }))).status;
    assert_eq!(["alice", "alice", "alice", "bob", "alice "].map(status), [200, 200, 429, 200, 200]);
}

#[test]
#[ignore = "slow: waits for fetches to time out, and for keys to expire"]
fn a_withdrawn_key_stops_working_and_a_slow_issuer_delays_only_unknown_keys() {
    let (t, issuer) = (Tenant::new(), Issuer::start());
    let [old, new] = ["p256", "p256.new"].map(|key| issuer.token_of(key));
    let briefly = json!({ "headers": { "cache-control": "no-store" }, "body": issuer.key_set(&["p256"]) });
    for (route, path) in [("withdrawn", KEYS), ("slow", "/slow")] {
        issuer.answer(path, briefly.clone());
        issuer.guard(&t, route, &format!("--jwt-jwks {}{path}", issuer.origin));
    }
    present(&t, "slow", &old).ok();
    present(&t, "withdrawn", &old).ok();
    issuer.publish(&["p256.new"]);
    issuer.answer("/slow", json!({ "body": "{", "hangs": true }));

    let leaver = send_head("GET", &t.url("/slow"), &format!("Authorization: Bearer {new}\r\n"));
    eventually("the fetch begins", || issuer.count("/slow") == 2);
    drop(leaver);
    present(&t, "slow", &old).ok();
    at_once(4, |_| assert_unavailable(&present(&t, "slow", &new), "no complete answer came in 5s"));
    assert_eq!(issuer.count("/slow"), 2);

    eventually("the withdrawn key is refused", || present(&t, "withdrawn", &old).status == 401);
    // The keys expire during these fetches, which each take five seconds.
    for _ in 0..3 {
        assert_unavailable(&present(&t, "slow", &new), "no complete answer");
        present(&t, "slow", &old).ok();
    }
}
