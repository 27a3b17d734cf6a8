//! JavaScript's `net`, `tls` and `dns`, and the database clients on them. The comparisons with Node run
//! tests/databases/functions on both sides.

use std::fs;

use serde_json::{Value, json};

use crate::support::{
    Answer, Backend::*, Backends, NpmProject, Running, Server, Tenant, assert_contains, eventually, repository, request,
};

const JSON: &str = "application/json";
const ON_LOOPBACK: &str = "--allow-host localhost --allow-host 127.0.0.1 --allow-host 127.0.0.2";

/// The servers of tests/databases/peers.mjs.
struct Peers {
    ports: Value,
    certificates: Backends,
    _process: Running,
}

impl Peers {
    fn start() -> Self {
        let certificates = Backends::start(&[]);
        let (process, ports) = start_node("peers.mjs", &certificates);
        Self { ports: serde_json::from_str(&ports).unwrap(), certificates, _process: process }
    }

    /// Publishes a module that has `net`, `tls`, `once` and `ports` in scope.
    fn publish(&self, t: &Tenant, name: &str, source: &str, flags: &str) {
        let imports = "import net from 'net'; import tls from 'tls'; import { once } from 'events';";
        t.write(&format!("{name}/index.mjs"), format!("{imports} const ports = {}; {source}", self.ports));
        t.publish(name, &format!("--source-files {name} {flags}"));
    }
}

/// Runs a script that needs no packages, and returns the line that it prints.
fn start_node(script: &str, certificates: &Backends) -> (Running, String) {
    let mut node = crate::support::node();
    node.arg(repository().join("tests/databases").join(script)).arg(certificates.file(""));
    let mut node = Running::start(&mut node, &certificates.file(&format!("{script}.log")));
    eventually("Node listens", || {
        node.assert_alive();
        node.output().ends_with('\n')
    });
    let line = node.output().trim().into();
    (node, line)
}

#[test]
fn database_clients_answer_as_under_node() {
    let backends = Backends::start(&[Postgres, MySql, Redis, MongoDb, Smtp]);
    let project = NpmProject::install("tests/databases");
    let (_registry, registry) = project.start_registry();
    let (_node, node) = project.start_node(&["under-node.mjs"]);

    let t = Tenant::on(Server::start_with("", vec![("npm_config_registry", format!("http://{registry}"))]));
    let sources =
        ["functions", "package.json", "package-lock.json"].map(|name| project.path(name).display().to_string());
    t.publish(
        "f",
        &format!("--source-files {} --entrypoint functions/clients {}", sources.join(" "), backends.grants()),
    );
    let clients = ["pg", "postgres", "drizzle", "mysql2", "ioredis", "mongodb", "nodemailer"];
    assert_eq!(fs::read_dir(project.path("functions/clients")).unwrap().count(), clients.len());
    backends.assert_as_native(&t, "f", &format!("http://{node}/clients"), &clients);
    assert_eq!(backends.mail().len(), 2);
}

#[test]
fn sockets_behave_as_under_node() {
    let (t, peers) = (Tenant::new(), Peers::start());
    let (_node, node) = start_node("under-node.mjs", &peers.certificates);
    let mut settings = peers.certificates.settings();
    settings["ports"] = peers.ports.clone();

    let mut differences = Vec::new();
    for name in ["net", "tls"] {
        for file in [&format!("{name}.mjs"), "_sockets.mjs"] {
            t.write(
                &format!("{name}/{file}"),
                fs::read(repository().join("tests/databases/functions").join(file)).unwrap(),
            );
        }
        t.publish(name, &format!("--source-files {name} --entrypoint {name} {ON_LOOPBACK}"));
        let [ours, nodes] = [t.url(&format!("/{name}")), format!("http://{node}/{name}")]
            .map(|url| request("POST", &url, &[("content-type", JSON)], settings.to_string()).unwrap().json());
        for (case, expected) in nodes.as_object().unwrap() {
            assert_ne!(expected["returned"], Value::Null, "{name} {case}: {expected}");
            if ours[case] != *expected {
                differences.push(format!("{name} {case}:\n  ours {}\n  Node {expected}", ours[case]));
            }
        }
    }
    assert!(differences.is_empty(), "{}", differences.join("\n"));
}

#[test]
fn a_kept_socket_follows_its_request_and_notices_a_closing_between_requests() {
    let (t, peers) = (Tenant::new(), Peers::start());
    let source = "import { AsyncLocalStorage } from 'async_hooks';
      const storage = new AsyncLocalStorage();
      let socket, connections = 0, reply;
      function open() {
        connections++;
        socket = net.connect(ports.plain, 'localhost').setTimeout(600_000).on('end', () => (socket = undefined));
        socket.on('data', (word) => {
          console.log(`heard ${word}`);
          if (`${word}` === 'throw') throw new Error('in the listener');
          reply({ status: 200, body: [`${word}`, storage.getStore(), connections] });
        });
        socket.write('keep\\n');
      }
      export default ({ request: { query: { word } } }) => storage.run(word, () => new Promise((resolve) => {
        if (!socket) open();
        reply = resolve;
        socket.write(word);
      }));";
    peers.publish(&t, "kept", source, &format!("--concurrency 1 {ON_LOOPBACK}"));
    let source = "import { text } from 'stream/consumers';
      export default async ({ request }) => ({ status: 200, body: await text(net.connect(ports.plain).end(`${request.query.do}\\n`)) })";
    peers.publish(&t, "control", source, ON_LOOPBACK);

    let answers = ["one", "two"].map(|word| t.get(&format!("/kept?word={word}")));
    assert_eq!(answers.each_ref().map(Answer::json), [json!(["one", "one", 1]), json!(["two", "two", 1])]);
    let log_of =
        |answer: &Answer| t.run(&format!("fn log --name kept --request-id {}", answer.header("x-fission-request-id")));
    eventually("the second request is logged", || log_of(&answers[1]).contains("heard two"));
    assert!(!log_of(&answers[0]).contains("heard two"));

    t.get("/control?do=hang-up").ok();
    assert_eq!(t.get("/kept?word=three").json(), json!(["three", "three", 2]));
    assert_eq!(t.get("/control?do=open").ok(), "1");
    assert_eq!(t.get("/kept?word=throw").status, 500);

    t.run("fn delete --name kept");
    eventually("the connection closes with its instance", || t.get("/control?do=open").ok() == "0");
}

#[test]
fn a_function_may_connect_while_it_loads() {
    let (t, peers) = (Tenant::new(), Peers::start());
    let handler = "export default async () => (await ready, socket.write('keep\\nhello'), { status: 200, body: `${await once(socket, 'data')}` })";
    let connecting = "const socket = tls.connect(ports.secure, 'localhost'), ready = once(socket, 'secureConnect');";
    let flags = format!("--onceonly -e NODE_EXTRA_CA_CERTS=ca.pem {ON_LOOPBACK}");
    for (name, waiting) in [("awaited", "await ready;"), ("begun", "")] {
        t.write(&format!("{name}/ca.pem"), fs::read(peers.certificates.file("ca.pem")).unwrap());
        peers.publish(&t, name, &format!("{connecting} {waiting} {handler}"), &flags);
        (0..2).for_each(|_| assert_eq!(t.get(&format!("/{name}")).ok(), "hello"));
    }
    assert_contains(&t.run("fn log --name awaited"), "used the network");

    let unused = "let reply = 'none';
      ready.then(() => socket.on('data', (data) => (reply = `${data}`)).write('keep\\nhello'));
      export default async () => ({ status: 200, body: reply })";
    t.write("unused/ca.pem", fs::read(peers.certificates.file("ca.pem")).unwrap());
    peers.publish(&t, "unused", &format!("{connecting} {unused}"), &flags.replace("--onceonly", "--concurrency 1"));
    assert_eq!([(); 2].map(|()| t.get("/unused").ok()), ["none", "hello"]);
}

#[test]
fn what_a_socket_cannot_do_is_refused_with_the_reason() {
    let (t, peers) = (Tenant::new(), Peers::start());
    let source = "import dns from 'dns/promises';
      const secured = (options) => once(tls.connect({ port: ports.old, rejectUnauthorized: false, ...options }), 'secureConnect');
      const uses = [
        () => once(net.connect(ports.plain, 'localhost'), 'connect'),
        () => once(net.connect(ports.plain, '127.0.0.1'), 'connect'),
        () => dns.lookup('other.test'),
        () => dns.resolveSrv('_mongodb._tcp.other.test'),
        () => once(net.connect('/tmp/socket'), 'connect'),
        () => secured({ localAddress: '127.0.0.2' }),
        () => secured({ pfx: Buffer.alloc(1) }),
        () => secured({ maxVersion: 'TLSv1.1' }),
        () => secured({ ciphers: 'ECDHE-ECDSA-AES256-GCM-SHA384' }),
      ];
      export default async () => ({ status: 200, body: await Promise.all(uses.map(async (use) => use()).map((use) => use.then(() => 'worked', (error) => `${error.code} ${error.message}`))) });";
    peers.publish(&t, "f", source, &format!("--allow-host localhost:{}", peers.ports["old"]));
    let plain = &peers.ports["plain"];
    let expected = [
        &*format!("--allow-host localhost:{plain}"),
        &format!("--allow-host 127.0.0.1:{plain}"),
        "ERR_ACCESS_DENIED a connection to other.test was refused",
        "ERR_NOT_SUPPORTED A DNS query for SRV records",
        "ERR_NOT_SUPPORTED A Unix socket",
        "ERR_NOT_SUPPORTED Choosing a socket's localAddress",
        "ERR_NOT_SUPPORTED The TLS option pfx",
        "ERR_NOT_SUPPORTED TLS other than 1.2 and 1.3",
        "the server chose ECDHE-ECDSA-AES128-GCM-SHA256",
    ];
    let messages = t.get("/f").json();
    for (index, part) in expected.into_iter().enumerate() {
        assert_contains(messages[index].as_str().unwrap(), part);
    }
}
