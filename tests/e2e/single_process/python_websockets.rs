//! ASGI's WebSockets, with the applications in tests/python/asgi_websockets.

use std::{net::Shutdown, thread};

use serde_json::{Value, json};

use super::python_clients::start_script;
use crate::support::{
    Message, Server, Tenant, WebSocket, assert_contains, eventually, noise, provided, python::Index, repository,
};

const MIB: usize = 1 << 20;

/// Returns the function's URL, and a connection that keeps the others on one instance.
fn deploy_bare(t: &Tenant) -> (String, WebSocket) {
    let code = repository().join("tests/python/asgi_websockets/bare.py");
    t.publish("f", &format!("--code {}", code.display()));
    (t.url("/f"), WebSocket::connect(&t.url("/f/echo")))
}

/// What the application saw at the end of the connection that had this query.
fn report(base: &str, name: &str) -> Value {
    serde_json::from_str(&WebSocket::connect(&format!("{base}/report?{name}")).text()).unwrap()
}

fn check_handshakes(base: &str) {
    let headers = [("Sec-WebSocket-Protocol", "v1, v2"), ("Cookie", "a=1")];
    let mut socket = WebSocket::handshake(&format!("{base}/describe?q=%20"), &headers).unwrap();
    assert_eq!(["sec-websocket-protocol", "x-room"].map(|name| socket.accepted.header(name)), ["v2", "7"]);
    let scope = json!({
        "type": "websocket", "scheme": "ws", "version": "2.4", "subprotocols": ["v1", "v2"], "cookie": "a=1",
        "query": "q=%20", "extensions": { "websocket.http.response": {} },
    });
    assert_eq!(serde_json::from_str::<Value>(&socket.text()).unwrap(), scope);

    let refusal = |path, headers| WebSocket::handshake(&format!("{base}/{path}"), headers).unwrap_err();
    assert_eq!(["refuse", "ignore", "raise_early"].map(|path| refusal(path, &[]).status), [403, 500, 500]);
    for denial in ["deny", "deny?12"].map(|path| refusal(path, &[])) {
        assert_eq!((denial.status, denial.header("www-authenticate"), &*denial.text), (401, "Bearer", "who are you?"));
    }
    for invalid in
        [&[("Sec-WebSocket-Version", "8")], &[("Sec-WebSocket-Key", "AA==")], &[("Sec-WebSocket-Protocol", "a b")]]
    {
        assert_eq!(refusal("echo", invalid).status, 400, "{invalid:?}");
    }
}

fn check_messages(base: &str) {
    let mut socket = WebSocket::connect(&format!("{base}/echo"));
    for text in [String::new(), "é\r\n".repeat(100_000)] {
        assert!(socket.ask(&text) == text);
    }
    for length in [0, 125, 126, 65536, 3 * MIB + 1] {
        socket.send(Message::Binary(noise(length, 1)));
        assert!(socket.receive() == Message::Binary(noise(length, 1)), "{length}");
    }
    // A ping comes between the fragments, which split a character.
    for (first_byte, payload) in [(0x01, &b"caf\xc3"[..]), (0x89, b"here?"), (0x00, b""), (0x80, b"\xa9")] {
        socket.send_frame(first_byte, payload).unwrap();
    }
    assert_eq!([socket.receive(), socket.receive()], [Message::Pong(b"here?".into()), Message::Text("café".into())]);

    let mut deaf = WebSocket::connect(&format!("{base}/deaf"));
    deaf.send(Message::Ping(b"still?".into()));
    assert_eq!(deaf.receive(), Message::Pong(b"still?".into()));
}

fn check_closes(base: &str) {
    let connect = |path: &str| WebSocket::connect(&format!("{base}/{path}"));
    for (code, reason, payload) in [(4000, "bye", &b"\x0f\xa0bye"[..]), (1005, "", b"")] {
        let mut socket = connect(&format!("echo?{code}"));
        socket.send_frame(0x88, payload).unwrap();
        assert_eq!(
            [socket.receive(), socket.receive()],
            [(code, reason), (1006, "")].map(|(code, reason)| Message::Close(code, reason.into()))
        );
        assert_eq!(report(base, &code.to_string()), json!([code, reason, "OSError"]));
    }
    for (first_byte, payload, code) in
        [(0x81, b"\xff", 1007), (0x83, b"?", 1002), (0x80, b"?", 1002), (0xc1, b"?", 1002)]
    {
        let mut socket = connect("echo?invalid");
        socket.send_frame(first_byte, payload).unwrap();
        assert_eq!((socket.close_code(), &report(base, "invalid")[0]), (code, &json!(code)));
    }

    let mut socket = connect("close?own");
    assert_eq!(socket.receive(), Message::Close(4001, "done é".into()));
    socket.send(Message::Close(4001, String::new()));
    assert_eq!(socket.close_code(), 1006);
    let event = json!({ "type": "websocket.disconnect", "code": 4001, "reason": "done é" });
    assert_eq!(report(base, "own"), json!(["RuntimeError", "RuntimeError", "RuntimeError", event]));

    let mut socket = connect("leave");
    assert_eq!((&*socket.text(), socket.close_code()), ("last words", 1006));
}

#[test]
fn asgi_websockets_behave_as_under_uvicorn() {
    let t = Tenant::new();
    let (_uvicorn, address) = start_script("asgi_websockets/bare.py", &[], &t.path("uvicorn.log"));
    let (base, _anchor) = deploy_bare(&t);
    for base in [&format!("http://{address}"), &base] {
        check_handshakes(base);
        check_messages(base);
        check_closes(base);
    }

    // In these two cases, uvicorn gives 1006 and 1005.
    let mut socket = WebSocket::connect(&t.url("/f/raise_late"));
    assert_eq!((&*socket.text(), socket.close_code()), ("last words", 1011));
    WebSocket::connect(&t.url("/f/echo?broken")).stream.get_ref().shutdown(Shutdown::Both).unwrap();
    assert_eq!(report(&base, "broken"), json!([1006, "", "OSError"]));

    let logged = ["'before accepting'", "'after accepting'", "without accepting or refusing the WebSocket"];
    eventually("the log has each cause", || {
        let log = t.run("fn log --name f");
        logged.iter().all(|part| log.contains(part))
    });
    assert_eq!(WebSocket::connect(&t.url("/f/imports")).text(), "[]");
}

#[test]
fn a_slow_side_of_an_asgi_websocket_holds_up_nothing_else() {
    let t = Tenant::new();
    let (base, mut other) = deploy_bare(&t);

    let mut slow_reader = WebSocket::connect(&t.url("/f/pour"));
    let _never_read = WebSocket::connect(&t.url("/f/flood?flood"));
    assert_eq!(report(&base, "flood"), json!(["OSError", 1006]));
    eventually("the log says why", || t.run("fn log --name f").contains("client reads too slowly"));
    assert_eq!(other.ask("meanwhile"), "meanwhile");
    for number in 0..100 {
        assert!(slow_reader.receive() == Message::Binary(vec![number; 2 * MIB]), "{number}");
    }
    assert_eq!(slow_reader.close_code(), 1000);

    let mut writer = WebSocket::connect(&t.url("/f/deaf"));
    (0..100).for_each(|_| writer.send(Message::Binary(vec![0; 10])));
    thread::scope(|scope| {
        scope.spawn(|| {
            (0..10).for_each(|_| writer.send(Message::Binary(vec![0; MIB])));
            assert_eq!(writer.ask("how many?"), format!("110 {}", 10 * MIB + 1000));
        });
        assert_eq!(other.ask("meanwhile"), "meanwhile");
        WebSocket::connect(&t.url("/f/wake"));
    });
}

#[test]
fn other_forms_of_python_function_say_that_they_have_no_websockets() {
    let t = Tenant::new();
    t.write("gevent_form.py", "def main(ws, clients):\n    for client in clients: client.send(ws.receive())");
    t.fail("fn create --name refused --code gevent_form.py", "use an ASGI application");
    t.write("view.py", "def main(): return 'plain'").publish("f", "--code view.py");
    assert_eq!(WebSocket::handshake(&t.url("/f"), &[]).unwrap_err().status, 501);
}

#[test]
#[ignore = "slow: run by `cargo xtask test full`"]
fn a_chat_in_fastapi_broadcasts_what_is_sent_and_posted() {
    let index = Index::of_wheels_in(&provided("SCISSION_TEST_PYTHON_PACKAGES").join("wheels"), "127.0.0.1");
    let t = Tenant::on(Server::start(&format!("--registry pypi={}", index.server.url)));
    t.publish("f", &format!("--source-files {}", repository().join("tests/python/asgi_websockets/chat").display()));

    let mut ann = WebSocket::connect(&t.url("/f/chat/ann"));
    assert_eq!(ann.text(), "ann came");
    let mut bob = WebSocket::connect(&t.url("/f/chat/bob"));
    assert_eq!([ann.text(), bob.text()], ["bob came"; 2]);
    assert_eq!([ann.ask("hello"), bob.text()], ["ann: hello"; 2]);
    assert_eq!(t.post("/f/news", "application/json", "\"tea is ready\"").ok(), "2");
    assert_eq!([ann.text(), bob.text()], ["tea is ready"; 2]);
    bob.send(Message::Close(1001, String::new()));
    assert_eq!(ann.text(), "bob left with 1001");

    let refusal = |path| WebSocket::handshake(&t.url(path), &[]).unwrap_err();
    assert_eq!([refusal("/f/nowhere").status, refusal("/f/chat/stranger").status], [403, 401]);
    assert_contains(&refusal("/f/chat/stranger").text, "members only");
}
