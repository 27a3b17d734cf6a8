//! Python's `ssl`, and the clients that are built on it, against servers that take only TLS.

use std::{fs, path::Path, process::Command};

use crate::support::{
    Backend, Backends, Outcome, Running, Server, Tenant, answering, assert_contains, eventually,
    python::{Index, native},
    repository,
};

/// Runs a script of tests/python natively, and returns it with the address that it prints.
pub(super) fn start_script(script: &str, arguments: &[&Path], log: &Path) -> (Running, String) {
    let mut command = Command::new(native().join("bin/python"));
    command.args(["-B", "-Wignore"]).arg(repository().join("tests/python").join(script)).args(arguments);
    let mut python = Running::start(&mut command, log);
    eventually("Python listens", || {
        python.assert_alive();
        python.output().ends_with('\n')
    });
    let address = python.output().trim().into();
    (python, address)
}

#[test]
fn clients_answer_as_under_native_python() {
    use Backend::{Https, MySql, Postgres, Redis, S3, Smtp};
    let (index, backends) =
        (Index::of_real_wheels("127.0.0.1"), Backends::start(&[Postgres, MySql, Redis, Smtp, S3, Https]));
    let (_python, address) = start_script("clients/native.py", &[], &backends.file("python.log"));
    let t = Tenant::on(Server::start(&format!("--registry pypi={}", index.server.url)));
    let sources = repository().join("tests/python/clients");
    t.publish("f", &format!("--source-files {} --maxmemory 256 {}", sources.display(), backends.grants()));

    let cases = "ssl sqlalchemy pymysql aiomysql redis redis.asyncio smtplib boto3 aiohttp httpx websockets requests pin truststore";
    backends.assert_as_native(&t, "f", &format!("http://{address}/"), &cases.split(' ').collect::<Vec<_>>());
    let [ours, native] = backends.mail().try_into().unwrap();
    assert_eq!(ours, native);
}

#[test]
fn tls_settings_hold_through_the_operators_proxy() {
    let (index, backends) = (Index::of_real_wheels("127.0.0.1"), Backends::start(&[]));
    let [certificate, key, authority] = ["service.pem", "service.key", "ca.pem"].map(|name| backends.file(name));
    let make = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -subj /CN=test -addext subjectAltName=DNS:service.test -addext basicConstraints=CA:FALSE -out";
    Outcome::of(Command::new("openssl").args(make.split(' ')).arg(&certificate).arg("-keyout").arg(&key)).succeeded();
    let (_proxy, proxy) = start_script("proxy.py", &[&certificate, &key, &authority], &backends.file("proxy.log"));
    let variables = vec![
        ("HTTPS_PROXY", format!("http://{proxy}")),
        ("NO_PROXY", String::new()),
        ("SSL_CERT_FILE", certificate.display().to_string()),
    ];
    let t = Tenant::on(Server::start_with(&format!("--registry pypi={}", index.server.url), variables));
    t.deploy("neighbour", &answering("next door"), "");
    let stall = "start(body) { body.enqueue(new Uint8Array(1)); setTimeout(() => body.close(), 50000); }";
    let stalling = format!("export default {{ fetch: () => new Response(new ReadableStream({{ {stall} }})) }};");
    t.deploy("stalling", &stalling, "");
    t.write("app/main.py", include_str!("../../python/cases/indirect.py")).write("app/requirements.txt", "httpx");
    t.publish("f", "--source-files app --allow-host service.test --allow-host other.test");

    let settings = backends.settings();
    let server = fs::read_to_string(certificate).unwrap();
    let files =
        serde_json::json!({ "server": server, "ca": settings["ca"], "cert": settings["cert"], "key": settings["key"] });
    let outcomes = t.post("/f", "application/json", files.to_string()).json();
    for case in ["requests", "urllib", "httpx", "async httpx", "own authority", "unverified", "pin"] {
        assert_eq!(outcomes[case], "anonymous", "{case}: {outcomes:#}");
    }
    for (case, part) in [
        ("certificate", "test-client"),
        ("wrong authority", "CERTIFICATE_VERIFY_FAILED"),
        ("wrong name", "not valid for 'other.test'"),
        ("wrong pin", "certificate rejected"),
        ("no grant", "--allow-host denied.test:443"),
        ("httpx with no grant", "ConnectError"),
        ("async httpx with a wrong name", "not valid for 'other.test'"),
        ("httpx to a function", "next door"),
        ("async httpx to a function", "next door"),
        ("abandoned task", "collected"),
    ] {
        assert_contains(outcomes[case].as_str().unwrap(), part);
    }
}
