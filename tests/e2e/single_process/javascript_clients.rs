//! Node's HTTP clients, undici and WebSocket give the same answers as under Node, over TLS too. Both sides run
//! tests/npm-clients/functions.

use std::fs;

use serde_json::{Value, json};

use crate::support::{Backend, Backends, NpmProject, Server, Tenant, assert_contains, request};

const CLIENTS: [&str; 14] = [
    "https",
    "secureContext",
    "checkServerIdentity",
    "axios",
    "nodeFetch",
    "agentkeepalive",
    "undiciRequest",
    "undiciFetch",
    "undiciBody",
    "undiciPool",
    "dispatcher",
    "globalDispatcher",
    "webSocket",
    "ws",
];

#[test]
fn clients_answer_as_under_node() {
    let (backends, project) = (Backends::start(&[Backend::Https]), NpmProject::install("tests/npm-clients"));
    let (_registry, registry) = project.start_registry();
    let (_node, node) = project.start_node(&["--experimental-websocket", "--no-warnings", "native.js"]);
    let t = Tenant::on(Server::start_with("", vec![("npm_config_registry", format!("http://{registry}"))]));
    let sources =
        ["functions", "package.json", "package-lock.json"].map(|name| project.path(name).display().to_string());
    t.run(&format!("pkg create --name all --source-files {}", sources.join(" ")));
    let publish = |name: &str, grants: &str| {
        t.publish(name, &format!("--pkg all --entrypoint functions/{name} {} {grants}", backends.grants()));
    };

    publish("clients", "");
    backends.assert_as_native(&t, "clients", &format!("http://{node}/clients"), &CLIENTS);

    let mut settings = backends.settings();
    settings["peer"] = node.as_str().into();
    settings["serverCert"] = fs::read_to_string(backends.file("server.pem")).unwrap().into();
    let mut differences = Vec::new();
    for name in ["options", "dispatchers", "web-sockets"] {
        publish(name, &format!("--allow-host {node}"));
        let [ours, nodes] = [t.url(&format!("/{name}")), format!("http://{node}/{name}")].map(|url| {
            request("POST", &url, &[("content-type", "application/json")], settings.to_string()).unwrap().json()
        });
        for (case, expected) in nodes.as_object().unwrap() {
            assert_ne!(expected["returned"], Value::Null, "{name} {case}: {expected}");
            if ours[case] != *expected {
                differences.push(format!("{name} {case}:\n  ours {}\n  Node {expected}", ours[case]));
            }
        }
    }
    assert!(differences.is_empty(), "{}", differences.join("\n"));
    assert_eq!(t.run("fn log --name options").matches("TLS verification is off").count(), 1);
}

#[test]
fn extra_authorities_serve_fetch_https_and_web_socket() {
    let (t, backends) = (Tenant::on(Server::start("")), Backends::start(&[Backend::Https]));
    let source = "const url = `https://localhost:${process.env.PORT}`;
      const uses = [
        (done, fail) => fetch(url).then(({ status }) => done(status), ({ cause }) => fail(cause)),
        (done, fail) => require('https').get(url, (up) => done(up.resume().statusCode)).on('error', fail),
        (done, fail) => Object.assign(new WebSocket(url), {
          onopen() { this.send('close') }, onclose: ({ code }) => done(code), onerror: ({ error }) => fail(error),
        }),
      ];
      module.exports = async () =>
        ({ status: 200, body: await Promise.all(uses.map((use) => new Promise(use).catch(({ code }) => code))) });";
    t.write("index.js", source);
    t.write("ca.pem", fs::read(backends.file("ca.pem")).unwrap());
    let flags =
        format!("--source-files index.js ca.pem --env-var PORT={} {}", backends.port("https"), backends.grants());
    t.publish("trusting", &format!("{flags} --env-var NODE_EXTRA_CA_CERTS=ca.pem"));
    assert_eq!(t.get("/trusting").json(), json!([200, 200, 4000]));
    t.publish("doubting", &flags);
    assert_eq!(t.get("/doubting").json(), Value::from(["SELF_SIGNED_CERT_IN_CHAIN"; 3]));
}

#[test]
fn a_global_dispatcher_leaves_other_functions_within_reach() {
    let t = Tenant::new();
    t.deploy("origin", "module.exports = () => ({ status: 200, body: 'a' })", "");
    let source =
        "globalThis[Symbol.for('undici.globalDispatcher.1')] = { dispatch() { throw new Error('dispatched') } };
      const ask = (url) => fetch(url).then((up) => up.text(), ({ cause }) => cause.message);
      module.exports = async () =>
        ({ status: 200, body: [await ask('http://origin.function.internal'), await ask('http://far.test')] });";
    t.deploy("f", source, "");
    assert_eq!(t.get("/f").json(), json!(["a", "dispatched"]));
    assert_contains(&t.run("fn log --name f"), "The global dispatcher is not used for calls to other functions");
}
