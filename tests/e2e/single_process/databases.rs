//! Plain TCP from Python, to real databases, under --allow-host.

use crate::{
    anywhere::python::deploy,
    support::{Backend, Backends, Server, Tenant, assert_contains, python::Index},
};

#[test]
fn redis_is_reached_only_where_it_is_granted() {
    let (t, backends) = (Tenant::new(), Backends::without_tls(&[Backend::Redis]));
    let (port, password) = (backends.port("redis"), Backends::PASSWORD);
    let source = format!(
        "import asyncio, redis, redis.asyncio
from flask import request
def main():
    try:
        count = redis.Redis(request.args['host'], {port}, password='{password}', retry=None, socket_timeout=60).incr('calls')
    except redis.ConnectionError as error:
        return str(error)
    return [count, asyncio.run(redis.asyncio.Redis(host=request.args['host'], port={port}, password='{password}').incr('calls'))]"
    );
    deploy(&t, &source, "");
    let assert_refused =
        |host: &str| assert_contains(&t.get(&format!("/f?host={host}")).ok(), &format!("--allow-host {host}:{port}"));
    for grant in ["''", "*", "127.0.0.1:1 --allow-host localhost:1"] {
        t.run(&format!("fn update --name f --allow-host {grant}"));
        ["127.0.0.1", "localhost"].into_iter().for_each(assert_refused);
    }
    for (host, expected) in [("localhost", "[1,2]\n"), ("127.0.0.1", "[3,4]\n")] {
        t.run(&format!("fn update --name f --allow-host {host}:{port}"));
        assert_eq!(t.get(&format!("/f?host={host}")).ok(), expected, "{}", t.run("fn log --name f"));
    }
}

#[test]
fn a_function_cannot_listen_or_send_datagrams() {
    let t = Tenant::new();
    let source = "import socket, urllib.request
def refusal(work):
    try:
        work()
    except OSError as error:
        return str(error)
def main():
    listen = lambda: socket.create_server(('127.0.0.1', 0))
    datagram = lambda: socket.socket(type=socket.SOCK_DGRAM).bind(('127.0.0.1', 0))
    return [refusal(listen), refusal(datagram), refusal(lambda: urllib.request.urlopen('http://localhost:1'))]";
    deploy(&t, source, "--allow-host 127.0.0.1");
    let refusals = t.get("/f").json();
    for (index, part) in ["Permission denied", "Permission denied", "--allow-host localhost:1"].into_iter().enumerate()
    {
        assert_contains(refusals[index].as_str().unwrap(), part);
    }
}

#[test]
fn postgresql_is_reached_with_a_password() {
    let (index, backends) = (Index::of_real_wheels("127.0.0.1"), Backends::without_tls(&[Backend::Postgres]));
    let t = Tenant::on(Server::start(&format!("--registry pypi={}", index.server.url)));
    let (port, user, password) = (backends.port("postgres"), Backends::USER, Backends::PASSWORD);
    let source = format!(
        "import pg8000.native
database = pg8000.native.Connection('{user}', '127.0.0.1', 'postgres', {port}, '{password}')
database.run('create temporary table seen (id serial, name text)')
def main():
    return database.run('insert into seen (name) values (:name) returning id, name', name='é')"
    );
    t.write("app/main.py", source).write("app/requirements.txt", "pg8000");
    t.publish("f", &format!("--source-files app --concurrency 1 --allow-host 127.0.0.1:{port}"));
    assert_eq!([t.get("/f").json(), t.get("/f").json()], [1, 2].map(|id| serde_json::json!([[id, "é"]])));
}
