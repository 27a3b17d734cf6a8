//! Plain TCP from Python, to real databases, under --allow-host.

use std::{
    net::{TcpListener, TcpStream},
    path::Path,
    process::Command,
};

use crate::{
    anywhere::python::deploy,
    support::{Outcome, Running, Server, Tenant, assert_contains, eventually, python::Index},
};

fn free_port() -> String {
    TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().port().to_string()
}

fn start(command: &mut Command, log: &Path, ready: &str) -> Running {
    let mut server = Running::start(command, log);
    eventually("the database is ready", || {
        server.assert_alive();
        server.output().contains(ready)
    });
    server
}

/// PostgreSQL refuses to run as root.
fn as_a_user(program: &str) -> Command {
    let is_root = Outcome::of(Command::new("id").arg("-u")).stdout == "0\n";
    let mut command = Command::new(if is_root { "unshare" } else { "env" });
    command.args(["--user", "--map-user=65534"].iter().filter(|_| is_root)).arg(program);
    command
}

#[test]
fn redis_is_reached_only_where_it_is_granted() {
    let (t, port) = (Tenant::new(), free_port());
    let mut redis = Command::new("redis-server");
    let _redis =
        start(redis.args(["--bind", "127.0.0.1", "--save", "", "--port", &port]), &t.path("log"), "Ready to accept");
    let source = format!(
        "import asyncio, redis, redis.asyncio
from flask import request
def main():
    try:
        count = redis.Redis(request.args['host'], {port}, retry=None, socket_timeout=60).incr('calls')
    except redis.ConnectionError as error:
        return str(error)
    return [count, asyncio.run(redis.asyncio.Redis(host=request.args['host'], port={port}).incr('calls'))]"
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
    let (index, port) = (Index::of_real_wheels("127.0.0.1"), free_port());
    let t = Tenant::on(Server::start(&format!("--registry pypi={}", index.server.url)));
    t.write("password", "secret");
    let options = [
        "--pgdata=data",
        "--username=me",
        "--pwfile=password",
        "--auth=scram-sha-256",
        "--no-sync",
        "--encoding=UTF8",
        "--no-locale",
    ];
    Outcome::of(as_a_user("initdb").args(options).current_dir(t.path(""))).succeeded();
    let mut postgres = as_a_user("postgres");
    postgres.args(["-D", "data", "-h", "127.0.0.1", "-k", "", "-p", &port]).current_dir(t.path(""));
    let postgres = start(&mut postgres, &t.path("log"), "ready to accept connections");

    let source = format!(
        "import pg8000.native
database = pg8000.native.Connection('me', '127.0.0.1', 'postgres', {port}, 'secret')
database.run('create temporary table seen (id serial, name text)')
def main():
    return database.run('insert into seen (name) values (:name) returning id, name', name='é')"
    );
    t.write("app/main.py", source).write("app/requirements.txt", "pg8000");
    t.publish("f", &format!("--source-files app --concurrency 1 --allow-host 127.0.0.1:{port}"));
    assert_eq!([t.get("/f").json(), t.get("/f").json()], [1, 2].map(|id| serde_json::json!([[id, "é"]])));

    // Its helper processes end only if it is asked to stop.
    t.run("fn delete --name f");
    postgres.terminate();
    eventually("it has stopped", || TcpStream::connect(format!("127.0.0.1:{port}")).is_err());
}
