//! Many requests in one Python instance, with real clients and pools of connections.

use std::collections::BTreeSet;

use crate::support::{
    Backend, Backends, Gate, Server, Tenant, WebSocket, at_once, eventually, noise,
    python::{Index, sha256},
    repository,
};

const CALLERS: usize = 30;

#[test]
#[ignore = "slow: run by `cargo xtask test full`"]
fn more_threads_than_connections_share_a_pool() {
    let (index, backends) = (Index::of_real_wheels("127.0.0.1"), Backends::without_tls(&[Backend::Postgres]));
    let t = Tenant::on(Server::start(&format!("--registry pypi={}", index.server.url)));
    let (user, password, port) = (Backends::USER, Backends::PASSWORD, backends.port("postgres"));
    let database = format!("--env-var DATABASE=postgresql://{user}:{password}@localhost:{port}/postgres");
    let sources = repository().join("tests/python/concurrent");
    let flags = format!("--requests-per-instance 100 --maxmemory 256 {database} {}", backends.grants());
    let publish = |name, gate: &Gate| {
        t.publish(name, &format!("--source-files {} {flags} {}", sources.display(), gate.flags()));
        WebSocket::connect(&t.url(&format!("/{name}/")))
    };

    for library in ["psycopg", "sqlalchemy"] {
        let gate = Gate::start();
        let mut socket = publish(library, &gate);
        let connections = std::thread::scope(|scope| {
            let callers = scope.spawn(|| at_once(CALLERS, |_| t.get(&format!("/{library}/with_{library}")).ok()));
            eventually("all wait", || gate.held() == 2 && socket.ask("arrivals") == CALLERS.to_string());
            gate.open();
            callers.join().unwrap()
        });
        assert_eq!(BTreeSet::from_iter(connections).len(), 2);
    }

    let gate = Gate::start();
    let _socket = publish("httpx", &gate);
    t.write("f.py", include_str!("../../python/cases/many_requests.py")).publish("f", "--code f.py");
    let relay = || {
        let body = noise(3 << 20, 1);
        let answer = t.post("/httpx/relay?to=http://f.function.internal/%3Fdo=digest", "text/plain", &body[..]);
        assert_eq!(answer.json()["digest"], sha256(&body));
    };
    assert_eq!(gate.hold(CALLERS, |_| t.get("/httpx/with_httpx").ok(), relay), ["200"; CALLERS]);
}
