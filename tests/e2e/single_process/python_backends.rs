//! Python backends with their real packages: psycopg and Django on PostgreSQL, and libraries for Lambda.

use serde_json::json;

use super::python_clients::start_script;
use crate::support::{Backend, Backends, Server, Tenant, eventually, python::Index, repository};

#[test]
#[ignore = "slow: run by `cargo xtask test full`"]
fn psycopg_and_django_answer_as_over_libpq() {
    let (index, backends) = (Index::of_real_wheels("127.0.0.1"), Backends::start(&[Backend::Postgres]));
    let (_python, address) = start_script("postgres/main.py", &[], &backends.file("python.log"));
    let t = Tenant::on(Server::start(&format!("--registry pypi={}", index.server.url)));
    let sources = repository().join("tests/python/postgres");
    t.publish("f", &format!("--source-files {} --maxmemory 256 {}", sources.display(), backends.grants()));
    let cases = ["values", "errors", "bulk", "pool", "asynchronous", "django"];
    backends.assert_as_native(&t, "f", &format!("http://{address}/"), &cases);
}

#[test]
#[ignore = "slow: run by `cargo xtask test full`"]
fn powertools_and_mangum_serve() {
    let index = Index::of_real_wheels("127.0.0.1");
    let t = Tenant::on(Server::start(&format!("--registry pypi={}", index.server.url)));
    let sources = repository().join("tests/python/lambdas");
    t.publish("f", &format!("--source-files {} --entrypoint lambda_function", sources.display()));
    let check = || {
        let answer = t.post("/f/items/tea?tag=green", "application/json", "[1]");
        assert_eq!(answer.json(), json!({ "name": "tea", "tag": "green", "body": [1] }));
    };
    check();
    eventually("the logger has the context", || t.run("fn log --name f").contains("\"function_name\":\"f\""));
    for signature in ["lambda", "lambda-v1"] {
        t.run(&format!("fn update --name f --entrypoint adapted.handler --signature {signature}"));
        check();
    }
}
