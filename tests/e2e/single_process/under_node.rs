//! Real packages, the Web APIs and Node's modules give the same answers as under Node. Both sides
//! run tests/npm/functions, from one lockfile.

use std::fs;

use serde_json::Value;

use crate::support::{Answer, NpmProject, Server, Tenant, request};

/// Every other function answers with its cases, by name.
const OTHERS: [&str; 5] = ["marked", "hono", "webhook", "express-methods", "express-options"];
const JSON: (&str, &str) = ("content-type", "application/json");
const EVENT: &str = r#"{ "action":  "é" }"#;
/// Made with `openssl dgst -sha256 -hmac secret`.
const SIGNATURE: &str = "sha256=134d56aafc198a3263cb0ed99e8d992d2751935b79c059ed26f0c099addfcd1f";
const FORM: &str = "--b\r\nContent-Disposition: form-data; name=\"field\"\r\n\r\né\r\n--b\r\nContent-Disposition: form-data; name=\"file\"; filename=\"a.txt\"\r\nContent-Type: text/csv\r\n\r\n1,2\r\n--b--\r\n";

fn summary(answer: Answer) -> impl PartialEq + std::fmt::Debug {
    let headers = ["content-type", "set-cookie", "access-control-allow-origin"]
        .map(|name| answer.header(name).to_lowercase().replace(' ', ""));
    (answer.status, headers, answer.text)
}

#[test]
fn functions_answer_as_under_node() {
    let project = NpmProject::install("tests/npm");
    let (_registry, registry) = project.start_registry();
    let (_node, node) = project.start_node(&["under-node.mjs"]);

    let t = Tenant::on(Server::start_with("", vec![("npm_config_registry", format!("http://{registry}"))]));
    let sources =
        ["functions", "package.json", "package-lock.json"].map(|name| project.path(name).display().to_string());
    t.run(&format!("pkg create --name all --source-files {}", sources.join(" ")));
    let stem = |entry: fs::DirEntry| entry.path().file_stem().unwrap().to_str().unwrap().to_owned();
    let mut cases: Vec<_> = fs::read_dir(project.path("functions")).unwrap().flatten().map(stem).collect();
    cases.retain(|name| !name.starts_with('_') && !OTHERS.contains(&name.as_str()));
    assert!(cases.contains(&"zod".into()));
    for name in cases.iter().map(String::as_str).chain(OTHERS) {
        t.publish(name, &format!("--pkg all --entrypoint functions/{name} --allow-host {node}"));
    }
    let both = |method, path: &str, headers: &[(&str, &str)], body: &str| {
        let path = format!("{path}{}upstream={node}", if path.contains('?') { '&' } else { '?' });
        [t.url(&path), format!("http://{node}{path}")].map(|url| request(method, &url, headers, body).unwrap())
    };

    let mut differences = Vec::new();
    for name in cases {
        let [ours, nodes] = both("GET", &format!("/{name}"), &[], "").map(|answer| answer.json());
        for (case, expected) in nodes.as_object().unwrap() {
            assert_ne!(expected["returned"], Value::Null, "{name} {case}: {expected}");
            if ours[case] != *expected {
                differences.push(format!("{name} {case}:\n  ours {}\n  Node {expected}", ours[case]));
            }
        }
    }
    assert!(differences.is_empty(), "{}", differences.join("\n"));

    for (method, path, headers, body, status) in [
        ("GET", "/marked", &[][..], "", 200),
        ("GET", "/hono/", &[], "", 200),
        ("GET", "/hono/users/a%20b?tag=1&tag=2", &[], "", 201),
        ("POST", "/hono/", &[JSON], EVENT, 200),
        ("POST", "/hono/form", &[("content-type", "multipart/form-data; boundary=b")], FORM, 200),
        ("GET", "/hono/token", &[], "", 200),
        ("GET", "/hono/events", &[], "", 200),
        ("GET", "/hono/proxy", &[], "", 418),
        ("GET", "/hono/denied", &[], "", 401),
        ("GET", "/hono/nowhere", &[], "", 404),
        ("POST", "/webhook", &[JSON, ("x-signature", SIGNATURE)], EVENT, 200),
        ("POST", "/webhook", &[JSON, ("x-signature", SIGNATURE)], r#"{ "action": "é" }"#, 401),
        ("GET", "/express-options", &[("accept", "*/*, text/html;q=0"), JSON], "", 200),
        ("GET", "/express-methods/file", &[], "", 200),
        ("GET", "/express-methods", &[("accept", "application/json")], "", 200),
    ] {
        let [ours, nodes] = both(method, path, headers, body);
        assert_eq!(nodes.status, status, "{path}: {}", nodes.text);
        assert_eq!(summary(ours), summary(nodes), "{path}");
    }
}
