//! Tokens, TLS and the audit log.

use std::{fs, io::Read, process::Command};

use serde_json::Value;

use crate::support::{HELLO, Loopback, Outcome, Server, Tenant, assert_contains, guest, noise, request};

/// As someone on another machine, who has only the address and a token.
fn remotely(t: &Tenant, token: &str, line: &str) -> Command {
    let mut command = t.command(line);
    command.env_remove("SCISSION_NAMESPACE").env("SCISSION_DATA_DIR", t.path("none"));
    command.env("SCISSION_SERVER", &t.server().public_api).env("SCISSION_TOKEN", token);
    command
}

fn token(t: &Tenant, flags: &str) -> String {
    t.run(&format!("token create {flags}")).trim().into()
}

#[test]
fn a_token_acts_in_its_namespace_until_it_is_revoked_and_is_stored_hashed() {
    let t = Tenant::new();
    let created = t.attempt("token create --name ci").succeeded();
    assert_contains(&created.stderr, "give the server --private-hosts");
    let (ci, reader) = (created.stdout.trim(), token(&t, "--name reader --read-only"));
    let with = |token: &str, line: &str| Outcome::of(&mut remotely(&t, token, line));
    t.write("f.js", HELLO);
    with(ci, "fn create --code f.js --url /@/f").succeeded();
    with(ci, "storage gc").succeeded();
    assert_eq!((t.names("fn"), t.get("/f").ok()), (vec!["f".into()], "hello".into()));
    with(&reader, "fn describe --name f").succeeded();
    for line in ["fn delete --name f", "fn test --name f", "secret create --name s --from-literal a=b"] {
        with(&reader, line).failed_with("this token may only read");
    }
    with(ci, "token create --name more").failed_with("only the admin token may");
    with(ci, "backup all.zip").failed_with("this token is for namespace");

    t.server_mut().restart(|data| {
        let stored =
            [fs::read(data.join("resources.redb")).unwrap(), fs::read(data.join("audit.log")).unwrap()].concat();
        assert!(!String::from_utf8_lossy(&stored).contains(ci));
    });
    assert_eq!(t.json("token list")["items"][0]["spec"], serde_json::json!({ "readOnly": false }));
    let agent = ureq::Agent::from(ureq::Agent::config_builder().proxy(None).build());
    let watch = agent
        .get(t.api_url("/v2/namespaces/@/functions?watch=true"))
        .header("authorization", format!("Bearer {ci}"))
        .call();
    t.run("token revoke --name ci");
    with(ci, "fn list").failed_with("token is not valid");
    watch.unwrap().into_body().into_reader().read_to_end(&mut Vec::new()).expect("its watch ends");
}

/// Every operation in the OpenAPI document, so that a new one cannot be forgotten.
#[test]
fn no_operation_reaches_another_namespace_or_tells_what_it_has() {
    let victim = Tenant::new();
    victim.write("app/index.js", HELLO).write("app/data", noise(600_000, 9)).publish("f", "--source-files app --pkg f");
    for line in [
        "env create --name f --image nodejs",
        "secret create --name f --from-literal a=b",
        "timer create --function f --cron @yearly",
        "fn create --name g --pkg f",
        "canary create --route f --oldfn f --newfn g",
        "token create --name f",
    ] {
        victim.run(line);
    }
    let (intruder, archive) = (victim.neighbour(), victim.archives().remove(0));
    let authorization = format!("Bearer {}", token(&intruder, "--name own"));
    let ask = |method: &str, path: &str| {
        request(method, &victim.api_url(path), &[("authorization", &authorization)], "{}").unwrap()
    };

    let document = victim.api("GET", "/v2/openapi.json", ()).json();
    // `/mcp` names no namespace, and serves the token's own.
    let is_about_others = |path: &str| !path.starts_with("/v2/platform") && path != "/mcp";
    let operations = document["paths"].as_object().unwrap().iter().filter(|(path, _)| is_about_others(path));
    let mut tried = 0;
    for (path, method) in operations.flat_map(|(path, methods)| {
        methods.as_object().unwrap().keys().map(move |method| (path, method.to_uppercase()))
    }) {
        let [existing, absent] = [("f", archive.clone()), ("absent", "0".repeat(64))].map(|(name, id)| {
            let path = path.replace("{namespace}", "@").replace("{name}", name).replace("{topic}", name);
            ask(&method, &format!("{}?namespace=@&id={id}&key={name}", path.replace("{id}", &"0".repeat(32))))
        });
        assert_eq!((existing.status, &existing.text), (403, &absent.text), "{method} {path}");
        tried += 1;
    }
    assert!(tried > 50, "{tried}");
    assert_eq!(ask("POST", "/v1/gc").status, 403);

    // Knowing an archive's id gives neither its content nor its existence.
    let own = &intruder.namespace;
    assert_eq!(ask("GET", &format!("/v1/archive?namespace={own}&id={archive}")).status, 404);
    let package = serde_json::json!({ "metadata": { "name": "p" }, "spec": { "environment": { "name": "nodejs" }, "deployment": { "url": format!("storage://{archive}") } } });
    assert_eq!(intruder.api("POST", "/v2/namespaces/@/packages", package.to_string()).status, 404);
    assert!(
        !ask("GET", "/metrics").text.contains(&victim.namespace)
            && !ask("GET", "/v2/platform/checks").text.contains(&victim.namespace)
    );
}

#[test]
fn namespaces_share_no_build_and_no_builders_cache() {
    let t = Tenant::new();
    for tenant in [&t, &t.neighbour()] {
        tenant.add_toy_environment("");
        tenant.write("a.toy", "same").run("pkg create --name p --code a.toy");
        assert_contains(&tenant.run("pkg info --name p"), "run 1 of build");
    }
    assert_eq!(t.server().metric("scission_builds_total"), 2);
}

#[test]
fn only_the_namespaces_that_the_operator_lists_reach_private_addresses() {
    let mut t = Tenant::on(Server::start("--private-hosts trusted"));
    let authority = Loopback::serving(Vec::new()).authority;
    for (namespace, expected) in [("trusted", "status 200"), ("stranger", "DestinationIpProhibited")] {
        t.namespace = namespace.into();
        t.publish("f", &format!("--code {} --allow-host {authority}", guest("component")));
        assert_contains(&t.get(&format!("/f?get={authority}")).ok(), expected);
    }
    assert_contains(&t.run("fn log --name f"), "ask the operator for --private-hosts");
}

#[test]
fn the_api_and_routes_are_served_over_tls() {
    let keys = tempfile::tempdir().unwrap();
    let make = |name: &str| {
        let line = format!(
            "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test -addext subjectAltName=IP:127.0.0.1 -addext basicConstraints=CA:FALSE -keyout {name}.key -out {name}.pem"
        );
        Outcome::of(Command::new("openssl").args(line.split(' ')).current_dir(&keys)).succeeded();
        ["pem", "key"].map(|extension| keys.path().join(name).with_extension(extension).display().to_string())
    };
    let ([certificate, key], [other_certificate, other_key]) = (make("own"), make("other"));
    let t = Tenant::on(Server::start(&format!("--tls-cert {certificate} --tls-key {key}")));
    t.deploy("f", "module.exports = ({ request }) => ({ status: 200, body: request.get('x-forwarded-proto') })", "");
    let curl = |url: &str| {
        Outcome::of(Command::new("curl").args(["--silent", "--noproxy", "*", "--cacert", &certificate, url]))
    };
    assert_eq!(curl(&t.url("/f")).succeeded().stdout, "https");
    assert_ne!(curl(&t.url("/f").replace("https:", "http:")).code, Some(0));

    let own = token(&t, "--name ci");
    let trusting =
        |file: &str| Outcome::of(remotely(&t, &own, "fn list").env("SSL_CERT_FILE", file).env("NO_PROXY", "127.0.0.1"));
    assert_contains(&trusting(&certificate).succeeded().stdout, "Ready");
    trusting(&other_certificate).failed_with("certificate");
    t.fail(&format!("serve --data-dir d --tls-cert {certificate} --tls-key {other_key}"), "do not go together");
    t.fail(
        &format!("serve --data-dir d --tls-cert {certificate} --tls-key {certificate}"),
        "does not hold an unencrypted key",
    );
}

#[test]
fn changes_and_refused_ones_are_in_the_audit_log() {
    let t = Tenant::new();
    let ci = token(&t, "--name ci");
    t.deploy("f", HELLO, "");
    for line in [
        "secret create --name s --from-literal a=hunter2",
        "fn test --name f --method POST",
        "fn list",
        "fn delete --name f",
        "fn delete --name f -n other",
    ] {
        Outcome::of(&mut remotely(&t, &ci, line));
    }
    for path in ["/mcp", "/v2/namespaces/@/mcp"] {
        let list = r#"{"jsonrpc": "2.0", "id": 1, "method": "tools/list"}"#;
        request("POST", &t.api_url(path), &[("authorization", &format!("Bearer {ci}"))], list).unwrap().ok();
    }
    let log = fs::read_to_string(t.server().data_dir().join("audit.log")).unwrap().replace(&t.namespace, "@");
    let entries: Vec<Value> = log.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let summary = |entry: &Value| {
        ["who", "method", "path", "status"].map(|field| entry[field].to_string()).join(" ").replace('"', "")
    };
    assert_eq!(summary(&entries[0]), "admin POST /v2/namespaces/@/tokens/ci 201");
    assert_eq!(
        entries.iter().filter(|entry| entry["who"] != "admin").map(summary).collect::<Vec<_>>(),
        [
            "@/ci POST /v2/namespaces/@/secrets/s 201",
            "@/ci DELETE /v2/namespaces/@/functions/f?force=false 200",
            "@/ci DELETE /v2/namespaces/other/functions/f?force=false 403",
        ]
    );
}
