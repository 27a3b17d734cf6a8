//! Go functions that serve many requests in one instance, and their WebSockets.

use std::time::Duration;

use crate::support::{
    Answer, Gate, Loopback, Message, Tenant, WebSocket, assert_contains, eventually,
    go::{copy_to_app, serve_natively, vendored},
    probe::{await_log, log, log_of},
    repository, request, respond, send_head,
};

const ID: &str = "x-fission-request-id";
const HIJACKED: &str = "http: connection has been hijacked";

fn get_as(t: &Tenant, id: &str, path: &str) -> Answer {
    t.send("GET", &format!("/f{path}"), &[(ID, id)], ())
}

fn connect_as(t: &Tenant, id: &str, query: &str) -> WebSocket {
    let mut socket = WebSocket::handshake(&t.url(&format!("/f/socket?{query}")), &[(ID, id)]).unwrap();
    assert_eq!(socket.text(), HIJACKED);
    socket
}

fn summary(answer: Answer) -> impl PartialEq + std::fmt::Debug {
    (answer.status, ["content-type", "x-seen"].map(|name| answer.header(name).to_owned()), answer.text)
}

/// One upload serves all the cases, because building Go is slow.
#[test]
fn requests_and_websockets_share_an_instance() {
    let (t, gate) = (Tenant::new(), Gate::start());
    copy_to_app(&t, &repository().join("tests/go/testdata/concurrent"));
    let tracer = Loopback::start(|asked, stream| respond(stream, 200, "", asked.head.as_bytes()));
    let (_native, native) = serve_natively(&t, &t.path("app"), &[]);
    t.publish("f", &format!("--source-files app {} --allow-host {}", gate.flags(), tracer.authority));

    // Requests stay on an instance that holds a WebSocket, however loaded the machine is.
    let mut first = connect_as(&t, "first", "");
    await_log(&t, "first", "the server's hook saw a hijack");
    requests_overlap_and_end_alone(&t, &gate);
    a_shared_goroutine_names_no_wrong_request(&t, &tracer.authority);
    answers_are_as_native(&t, &native);
    a_slow_reader_holds_up_only_its_writer(&t);
    connections_behave_as_sockets(&t, &mut first);
    t.server().process.await_rest();

    // A handler takes one request at a time, and still takes WebSockets, after a request that it served alone.
    t.run("fn update --name f --entrypoint Routes --fntimeout 5");
    assert_eq!(t.get("/f/waiting").ok(), "0");
    let mut lasting = connect_as(&t, "lasting", "");
    assert_eq!(get_as(&t, "slow", "/never").status, 504);
    await_log(&t, "slow", "ended: context");
    assert_eq!(lasting.ask("after the timeout"), "after the timeout");

    t.run("fn update --name f --streaming");
    assert_eq!(t.get("/f/outlast?for=6s").ok(), "begun, and finished");
}

fn requests_overlap_and_end_alone(t: &Tenant, gate: &Gate) {
    let names = gate.hold(
        20,
        |index| get_as(t, &format!("held-{index}"), &format!("/hold?name=held-{index}")).ok(),
        || {
            assert_eq!(get_as(t, "panics", "/panic").status, 500);
            let caller = send_head("GET", &t.url("/f/never"), &format!("{ID}: leaves\r\n"));
            await_log(t, "leaves", "waiting");
            drop(caller);
            await_log(t, "leaves", "ended: context canceled");
            t.get("/f/rally").ok();
            assert_eq!(t.get("/f/waiting").ok(), "20");
            t.get("/f/rally?stop=1").ok();
        },
    );
    get_as(t, "leftover", "/later").ok();
    await_log(t, "leftover", "ticked after the response");
    assert_contains(&log_of(t, "panics"), "panic: on purpose");
    let lines = log(t);
    for (index, name) in names.iter().enumerate() {
        assert_eq!(*name, format!("held-{index}"));
        let mut own: Vec<_> = lines.iter().filter(|(id, _)| id == name).map(|(_, text)| text.clone()).collect();
        own.sort();
        assert_eq!(own, ["builtin", "child", "handler"].map(|way| format!("{name} {way}")));
    }
}

fn a_shared_goroutine_names_no_wrong_request(t: &Tenant, tracer: &str) {
    for (name, trace) in [("starter", "1".repeat(32)), ("follower", "2".repeat(32))] {
        let headers = [(ID, name), ("traceparent", &format!("00-{trace}-{}-01", "3".repeat(16)))];
        assert_contains(&t.send("GET", &format!("/f/job?name={name}&url=http://{tracer}"), &headers, ()).ok(), &trace);
    }
    await_log(t, "-", "job of follower");
    assert_eq!(log_of(t, "starter"), "job of starter");
}

fn answers_are_as_native(t: &Tenant, native: &str) {
    let both = |path: &str| [t.url(&format!("/f{path}")), format!("http://{native}{path}")];
    for size in [0, 5, 3000, 64 << 10, 3 << 20] {
        let (headers, body) = ([("x-sent", "1"), ("x-sent", "2")], "x".repeat(size));
        let [ours, theirs] = both("/copy").map(|url| summary(request("POST", &url, &headers, &body).unwrap()));
        assert!(ours == theirs, "a body of {size} bytes");
    }
    for (method, status) in [("GET", 200), ("HEAD", 200), ("GET", 204), ("GET", 304)] {
        let [ours, theirs] = both(&format!("/sized?status={status}")).map(|url| {
            let answer = request(method, &url, &[], ()).unwrap();
            (answer.header("content-length").to_owned(), summary(answer))
        });
        assert_eq!(ours, theirs, "{method} {status}");
    }
    let raw = |reply: &str| both(&format!("/raw?reply={}", reply.replace('|', "%0D%0A").replace(' ', "+")));
    for reply in [
        "HTTP/1.1 403 Forbidden|X-Seen: 1|Content-Length: 2||no",
        "HTTP/1.1 400 Bad Request|Transfer-Encoding: chunked||2|no|0||",
    ] {
        let [ours, theirs] = raw(reply).map(|url| summary(*WebSocket::handshake(&url, &[]).unwrap_err()));
        assert_eq!(ours, theirs, "{reply}");
    }
    let [ours, theirs] = raw("HTTP/1.1 200 OK||to the end").map(|url| summary(request("GET", &url, &[], ()).unwrap()));
    assert_eq!(ours, theirs);
    for (reply, cause) in [
        ("", "closed a hijacked connection without a response"),
        ("nonsense||", "malformed HTTP response"),
        ("HTTP/1.1 101 Switching Protocols||", "only to answer a WebSocket's handshake"),
    ] {
        assert_eq!(request("GET", &raw(reply)[0], &[(ID, "invalid")], ()).unwrap().status, 500, "{reply}");
        await_log(t, "invalid", cause);
    }
}

fn a_slow_reader_holds_up_only_its_writer(t: &Tenant) {
    let (caller, mut blocks) = (send_head("GET", &t.url("/f/pour"), &format!("{ID}: pours\r\n")), 0);
    eventually("the writer waits", || {
        std::thread::sleep(Duration::from_millis(200));
        let written: u32 = t.get("/f/written").ok().parse().unwrap();
        std::mem::replace(&mut blocks, written) == written && written > 0
    });
    assert_eq!(log_of(t, "pours"), "");
    drop(caller);
    await_log(t, "pours", "the write failed");

    let mut unread = connect_as(t, "floods", "");
    unread.send_text("flood");
    await_log(t, "floods", "the flood timed out: true");
}

fn connections_behave_as_sockets(t: &Tenant, first: &mut WebSocket) {
    let mut second = connect_as(t, "second", "by=status");
    assert_eq!([second.ask("to all"), first.text()], ["to all"; 2]);
    await_log(t, "second", "heard to all");
    assert_eq!([first.ask("deadline"), first.text()], ["waiting", "true true"]);
    assert_eq!(second.ask("close"), "bye");
    assert_eq!(second.close_code(), 1006);
    await_log(t, "second", "closed while reading: true");

    let mut hasty = connect_as(t, "hasty", "");
    hasty.send_text("last words");
    drop(hasty);
    assert_eq!(first.text(), "last words");
    await_log(t, "hasty", "the peer has left");

    let mut doomed = WebSocket::handshake(&t.url("/f/socket?panic=1"), &[]).unwrap();
    assert_eq!(doomed.close_code(), 1011);
    assert_eq!(first.ask("still here"), "still here");
}

#[test]
#[ignore = "slow: run by `cargo xtask test full`"]
fn websocket_libraries_answer_as_natively() {
    let (t, source) = (Tenant::new(), vendored("websockets"));
    let (_native, native) = serve_natively(&t, &source, &[]);
    t.publish("f", &format!("--source-files {}", source.display()));
    for path in ["gorilla", "coder", "x-net", "gin/gorilla", "gin/coder", "gin/x-net"] {
        let [ours, theirs] = [t.url(&format!("/f/{path}")), format!("http://{native}/{path}")].map(|url| {
            let origin = url.splitn(4, '/').take(3).collect::<Vec<_>>().join("/");
            let mut socket =
                WebSocket::handshake(&url, &[("origin", &origin), ("sec-websocket-protocol", "echo")]).unwrap();
            for text in ["é".into(), "x".repeat(2 << 20)] {
                assert!(socket.ask(&text) == text, "{url}");
            }
            let last_words = [Message::Ping(b"ping".into()), Message::Close(1000, "done".into())].map(|message| {
                socket.send(message);
                socket.receive()
            });
            (
                ["sec-websocket-protocol", "set-cookie"].map(|name| socket.accepted.header(name).to_owned()),
                last_words,
                WebSocket::handshake(&url, &[("sec-websocket-version", "7")]).unwrap_err().status,
                summary(request("GET", &url, &[], ()).unwrap()),
            )
        });
        assert_eq!(ours, theirs, "{path}");
    }
}
