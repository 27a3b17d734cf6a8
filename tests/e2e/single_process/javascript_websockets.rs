//! JavaScript functions accept WebSockets: programs that listen, Workers, and Fission's `(ws, clients)`.
//! tests/websockets has the apps, and the conversations that are compared with Node.

use crate::support::{
    Message, NpmProject, Outcome, Server, Tenant, WebSocket, assert_contains, node,
    probe::{await_log, log_of},
    repository,
};

/// Returns a tenant whose package `all` has the apps.
fn with_apps(project: &NpmProject) -> Tenant {
    let (_registry, registry) = project.start_registry();
    let t = Tenant::on(Server::start_with("", vec![("npm_config_registry", format!("http://{registry}"))]));
    let sources = ["apps", "package.json", "package-lock.json"].map(|name| project.path(name).display().to_string());
    t.run(&format!("pkg create --name all --source-files {}", sources.join(" ")));
    t
}

fn assert_as_under_node(t: &Tenant, project: &NpmProject, file: &str) {
    let (name, _) = file.split_once('.').unwrap();
    t.publish(name, &format!("--pkg all --entrypoint apps/{name}"));
    let arguments = ["compare.js", file, &t.url(&format!("/{name}"))];
    Outcome::of(node().args(arguments).current_dir(project.path(""))).succeeded();
}

fn id_of(socket: &WebSocket) -> &str {
    socket.accepted.header("x-fission-request-id")
}

#[test]
fn ws_and_socket_io_answer_as_under_node_and_connections_fail_alone() {
    let project = NpmProject::install("tests/websockets");
    let t = with_apps(&project);
    for file in ["ws.js", "port.cjs", "plain.js", "socket-io.js"] {
        assert_as_under_node(&t, &project, file);
    }

    t.publish("f", "--pkg all --entrypoint apps/failing");
    let connect = || WebSocket::connect(&t.url("/f"));
    let (mut witness, mut thrower) = (connect(), connect());
    assert_eq!((witness.ask("a"), thrower.ask("b")), ("a".into(), "b".into()));
    thrower.send_text("throw");
    assert_eq!(thrower.close_code(), 1011);
    assert_eq!(witness.text(), "1 left");
    await_log(&t, id_of(&thrower), "a bad message");

    let mut victim = connect();
    assert_eq!(victim.ask("c"), "c");
    assert_eq!(witness.ask("terminate others"), "1 left");
    assert_eq!(victim.close_code(), 1006);

    // This one never reads. The limit comes long before 200 MiB, which would also exceed the instance's memory.
    let stalled = connect();
    assert!((0..200).any(|_| witness.ask("flood others") == "1 left"));
    assert_eq!(t.get("/f").status, 426);

    witness.send(Message::Close(1000, String::new()));
    for socket in [&witness, &thrower, &victim, &stalled] {
        let id = id_of(socket);
        await_log(&t, id, "close of");
        let log = log_of(&t, id);
        let mut printed =
            log.lines().filter(|line| ["message of", "timer of", "close of"].iter().any(|start| line.contains(start)));
        assert!(printed.all(|line| line.ends_with(&format!(" of {id}"))), "{id}: {log}");
    }
}

#[test]
#[ignore = "slow: loads three frameworks"]
fn frameworks_accept_websockets_as_under_node() {
    let project = NpmProject::install("tests/websockets");
    let t = with_apps(&project);
    for file in ["express.cjs", "fastify.js", "hono.js"] {
        assert_as_under_node(&t, &project, file);
    }
}

#[test]
fn a_worker_returns_one_end_of_a_pair() {
    let t = Tenant::new();
    t.publish("f", &format!("--code {}", repository().join("tests/websockets/worker.js").display()));
    let expected = r#"[true,true,"blob","TypeError","InvalidAccessError","RangeError","RangeError",2,"TypeError","5",[1,2],1011,"done",true,3]"#;
    assert_eq!(t.get("/f/local").ok(), expected);
    assert_eq!(t.get("/f").status, 500);
    assert_contains(&t.run("fn log --name f"), "not a WebSocket's handshake");
    let refusal = WebSocket::handshake(&t.url("/f/refused"), &[]).unwrap_err();
    assert_eq!((refusal.status, refusal.text.as_str()), (401, "no entry"));

    let connect = |path: &str, headers: &[(&str, &str)]| {
        let mut socket = WebSocket::handshake(&t.url(path), headers).unwrap();
        assert_eq!(socket.text(), "welcome");
        socket
    };
    let mut first = connect("/f", &[("Sec-WebSocket-Protocol", "a, b")]);
    assert_eq!(["sec-websocket-protocol", "x-room"].map(|name| first.accepted.header(name)), ["b", "7"]);
    let mut thrower = connect("/f", &[]);
    thrower.send_text("throw");
    assert_eq!(thrower.close_code(), 1011);
    await_log(&t, id_of(&thrower), "a bad message");

    for message in [Message::Text("é".repeat(100)), Message::Binary(vec![255; 70_000])] {
        first.send(message.clone());
        assert_eq!(first.receive(), message);
    }
    first.send(Message::Ping(b"there?".into()));
    assert_eq!(first.receive(), Message::Pong(b"there?".into()));
    first.send(Message::Close(4000, "done".into()));
    assert_eq!(first.receive(), Message::Close(4000, "done".into()));
    await_log(&t, id_of(&first), "closed 4000 true 3 done");

    let mut dismissed = connect("/f", &[]);
    dismissed.send_text("close");
    assert_eq!(dismissed.receive(), Message::Close(4001, "goodbye".into()));
    dismissed.stream.get_ref().shutdown(std::net::Shutdown::Both).unwrap();
    await_log(&t, id_of(&dismissed), "closed 1006 false");

    let mut half_open = connect("/f/half-open", &[]);
    half_open.send(Message::Close(4000, String::new()));
    assert_eq!(half_open.text(), "last words");
    assert_eq!(half_open.receive(), Message::Close(4002, "mine".into()));
}

#[test]
fn fissions_form_gets_each_socket_and_all_clients() {
    let t = Tenant::new();
    let source = "module.exports = async function (ws, clients) {
        if (clients.size > 2) throw new Error('the room is full');
        ws.on('message', (data) => clients.forEach((client) => client.send(`got ${data}`)));
    }";
    t.deploy("f", source, "");
    let [mut one, mut other, mut third] = [(); 3].map(|()| WebSocket::connect(&t.url("/f")));
    assert_eq!(third.close_code(), 1011);
    await_log(&t, id_of(&third), "the room is full");
    assert_eq!((one.ask("hello"), other.text()), ("got hello".into(), "got hello".into()));
    assert_eq!(t.get("/f").status, 426);

    let echoes = [
        ("one", "(ws) => ws.on('message', (data) => ws.send(`${data}`))", ""),
        ("long", "(connection) => connection.on('message', () => connection.send('hi'))", ""),
        ("named", "(a, b) => a.send('hi')", "--signature websocket"),
        ("both", "(a, b) => typeof b === 'function' ? b(200, 'plain') : a.on('message', () => a.send('hi'))", ""),
    ];
    for (name, function, flags) in echoes {
        t.deploy(name, &format!("module.exports = {function}"), flags);
        assert_eq!(WebSocket::connect(&t.url(&format!("/{name}"))).ask("hi"), "hi");
    }
    assert_eq!(t.get("/both").ok(), "plain");

    t.deploy("callback", "module.exports = (context, callback) => callback(200, 'plain')", "");
    assert_eq!(WebSocket::handshake(&t.url("/callback"), &[]).unwrap_err().status, 501);
    assert_eq!(t.get("/callback").ok(), "plain");
}

#[test]
fn an_unhandled_rejection_leaves_a_paused_connection_open() {
    let t = Tenant::new();
    let source = "module.exports = (ws, clients) => ws.on('message', (data) => {
        ws.send(`${data.length}`);
        if (`${data}` === 'resume') clients.forEach((client) => client.resume());
        if (`${data}` !== 'pause') return;
        ws.pause();
        const timer = setInterval(() => {
            if (ws._socket.readableLength < ws._socket.readableHighWaterMark) return;
            clearInterval(timer);
            Promise.reject(new Error('a stray rejection'));
        }, 10);
    })";
    t.deploy("f", source, "");
    let [mut paused, mut other] = [(); 2].map(|()| WebSocket::connect(&t.url("/f")));
    assert_eq!(paused.ask("pause"), "5");
    // This fills the socket's buffer, so that nothing waits to read from it.
    paused.send(Message::Binary(vec![0; 200_000]));
    await_log(&t, id_of(&paused), "a stray rejection");
    assert_eq!((other.ask("resume"), paused.text()), ("6".into(), "200000".into()));
}
