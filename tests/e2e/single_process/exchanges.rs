//! The edges of the contract for many requests, as a loader meets them. Each request's query is a script of calls, which
//! tests/guests/examples/scripted_loader makes.

use std::{
    io::{Read, Write},
    net::TcpStream,
};

use crate::support::{
    Answer, Gate, Message, Server, Tenant, WebSocket, assert_contains, eventually, guest, noise, request,
};

const REQUEST_ID: &str = "x-fission-request-id";

/// Returns a tenant whose function `f` runs scripts.
fn scripted(flags: &str) -> Tenant {
    let t = Tenant::on(Server::start(""));
    t.run(&format!("env create --name scripted --runtime {}", guest("scripted_loader")));
    t.write("empty.txt", "\n").publish("f", &format!("--env scripted --code empty.txt {flags}"));
    t
}

fn run(t: &Tenant, script: &str) -> Answer {
    t.get(&format!("/f?{script}"))
}

fn connect(t: &Tenant, script: &str) -> WebSocket {
    WebSocket::connect(&t.url(&format!("/f?{script}")))
}

/// Opens an echoing WebSocket. The pool keeps to the instance that holds it, even on a busy machine.
fn anchor(t: &Tenant) -> WebSocket {
    connect(t, "upgrade&echo-frames")
}

/// Sends the head of a request, and reads nothing.
fn start(t: &Tenant, script: &str, headers: &str) -> TcpStream {
    let mut stream = TcpStream::connect(t.router().trim_start_matches("http://")).unwrap();
    write!(stream, "POST /{}/f?{script} HTTP/1.1\r\nHost: a\r\n{headers}\r\n", t.namespace).unwrap();
    stream
}

#[track_caller]
fn await_line(t: &Tenant, answer: &Answer, part: &str) {
    let command = format!("fn log --name f --request-id {}", answer.header(REQUEST_ID));
    eventually(&format!("the request's log has {part:?}"), || t.run(&command).contains(part));
}

#[track_caller]
fn await_any_line(t: &Tenant, part: &str) {
    eventually(&format!("the log has {part:?}"), || t.run("fn log --name f").contains(part));
}

#[test]
fn what_a_loader_describes_decides_the_path_of_a_request() {
    let t = scripted("-e DEFAULT_REQUESTS=1");
    let serial = run(&t, "respond");
    assert_eq!(serial.text, "serial");
    let mut socket = anchor(&t);
    assert_eq!(socket.ask("hello"), "hello");
    assert_eq!(socket.accepted.header("x-websocket"), "true");
    drop(socket);

    t.run("fn update --name f --requests-per-instance 2 -e NO_WEBSOCKETS=1");
    assert_eq!(run(&t, "body=2&respond").ok(), "xx");
    assert_eq!(WebSocket::handshake(&t.url("/f?upgrade"), &[]).unwrap_err().status, 501);
    assert_contains(
        &t.fail("fn update --name f -e SERIAL_REASON=no-event-loop", "one request at a time"),
        "no-event-loop",
    );
}

/// These share a server, so that the loader is compiled once.
#[test]
fn single_exchanges_keep_the_contract() {
    let t = scripted("");
    a_loader_learns_of_a_caller_that_has_gone(&t);
    a_request_arrives_as_the_contract_says(&t);
    an_invalid_response_is_refused_and_may_be_followed_by_another(&t);
    an_exchange_that_fails_or_is_released_unfinished_is_not_taken_for_complete(&t);
}

fn a_loader_learns_of_a_caller_that_has_gone(t: &Tenant) {
    let caller = start(t, "print=waiting&await-abandoned&print=went-on&write=a", "");
    await_any_line(t, "waiting");
    drop(caller);
    ["abandoned", "went-on", "write: closed"].iter().for_each(|line| await_any_line(t, line));

    let mut caller = start(t, "print=reading&read", "Content-Length: 100000\r\n");
    caller.write_all(b"a start").unwrap();
    await_any_line(t, "reading");
    drop(caller);
    await_any_line(t, "read: broken");
}

fn a_request_arrives_as_the_contract_says(t: &Tenant) {
    let head = t.send("PUT", "/f?head&respond", &[("X-Mixed", "Case"), ("connection", "keep-alive")], ()).ok();
    let lines: Vec<_> = head.split('\n').collect();
    assert_eq!((lines[0], lines[2]), ("PUT", "host"));
    assert!(lines[1].ends_with("?head&respond") && lines.len().is_multiple_of(2), "{head}");
    assert!(lines[2..].chunks(2).any(|pair| pair == ["x-mixed", "Case"]) && !lines.contains(&"connection"), "{head}");

    for (length, is_whole) in [(0, "true"), (64 << 10, "true"), ((64 << 10) + 1, "false")] {
        let (body, answer) = (noise(length, 1), t.post("/f", "a/b", noise(length, 1)));
        assert_eq!((answer.header("x-whole-body"), answer.header("x-websocket")), (is_whole, "false"), "{length}");
        assert_eq!(answer.header("content-length"), length.to_string());
        assert!(answer.bytes == body, "{length}");
    }
    assert!(t.post("/f?begin&echo&finish", "a/b", noise(200_000, 2)).bytes == noise(200_000, 2));
}

fn an_invalid_response_is_refused_and_may_be_followed_by_another(t: &Tenant) {
    for (script, call) in [
        ("respond=99", "respond"),
        ("respond=101", "respond"),
        ("begin=1000", "begin"),
        ("body=1048577&respond&body=0", "respond"),
        ("upgrade", "upgrade"),
    ] {
        let answer = run(t, &format!("{script}&respond=202"));
        assert_eq!(answer.status, 202, "{script}");
        await_line(t, &answer, &format!("{call}: "));
    }
    for header in ["a:b%0Ac", "(:b"] {
        let answer = run(t, &format!("header={header}&respond"));
        assert_eq!(answer.status, 500, "{header}");
        await_line(t, &answer, "respond: ");
    }
    assert_eq!(run(t, "body=1000000&respond").ok().len(), 1_000_000);
}

fn an_exchange_that_fails_or_is_released_unfinished_is_not_taken_for_complete(t: &Tenant) {
    let failed = run(t, "fail=out-of-luck");
    assert_eq!((failed.status, run(t, "release").status), (500, 500));
    await_line(t, &failed, "out-of-luck");
    for end in ["fail=midway", "release"] {
        let cut = request("GET", &t.url(&format!("/f?begin&write=a&sleep=20&{end}")), &[], ());
        assert!(cut.as_ref().map_or(true, |answer| answer.status == 500), "{end}: {cut:?}");
        assert_ne!(connect(t, &format!("upgrade&{end}")).close_code(), 1000, "{end}");
    }
}

#[test]
fn a_call_out_of_turn_harms_no_other_exchange() {
    let t = scripted("");
    let mut bystander = anchor(&t);
    let first = run(&t, "body=1&respond&body=2&respond=500&begin&upgrade&write=late&finish&fail=late&release&release");
    assert_eq!((first.status, first.text.as_str()), (200, "x"));
    assert_eq!(run(&t, "write=early&body=1&respond").ok(), "x");
    assert_eq!(run(&t, "begin&write=a&respond=500&upgrade&write=b&finish&write=c").ok(), "ab");

    for id in ["0", "4000000000", first.header("x-exchange")] {
        let answer = run(&t, &format!("respond&as={id}&respond&begin&upgrade&read&write=a&finish&fail=a&release&keep"));
        await_line(&t, &answer, "read: broken");
        await_line(&t, &answer, "write: closed");
    }
    assert_eq!(bystander.ask("still here"), "still here");
}

#[test]
fn output_is_logged_under_the_exchange_that_work_on_names() {
    let t = scripted("");
    let _anchor = anchor(&t);
    let earlier = run(&t, "respond&sleep=20&print=afterwards");
    await_line(&t, &earlier, "afterwards");
    let id = earlier.header("x-exchange");
    let later = run(
        &t,
        &format!("print=own&work-on={id}&print=borrowed&work-on=0&print=nobody&work-on=999999&print=unknown&respond"),
    );
    let log = t.run("fn log --name f -o json");
    let lines: Vec<serde_json::Value> = log.lines().map(|line| serde_json::from_str(line).unwrap()).collect();
    let owner = |text: &str| lines.iter().find(|line| line["text"] == text).unwrap()["requestId"].as_str().unwrap();
    assert_eq!(["own", "borrowed", "nobody"].map(owner), [later.header(REQUEST_ID), earlier.header(REQUEST_ID), "-"]);
    assert_eq!(owner("unknown"), "-");
}

#[test]
fn a_slow_reader_holds_up_a_writer_that_waits_and_ends_one_that_does_not() {
    let t = scripted("--maxmemory 32");
    let mut bystander = anchor(&t);
    // Each response is twice the memory limit.
    let mut patient = start(&t, "begin&pour=1024&finish&print=poured", "Connection: close\r\n");
    let _flooded = start(&t, "begin&flood=1024&await-abandoned", "");
    await_any_line(&t, "cancelled");
    assert_eq!(bystander.ask("still here"), "still here");
    assert!(!t.run("fn log --name f").contains("poured"));

    let mut response = Vec::new();
    patient.read_to_end(&mut response).unwrap();
    assert!(response.len() > 64 << 20 && response.ends_with(b"x\r\n0\r\n\r\n"));
}

#[test]
fn an_exchange_that_is_never_released_counts_until_its_time_limit() {
    let t = scripted("--concurrency 1 --fntimeout 1");
    let kept = run(&t, "respond&keep");
    assert_eq!(kept.status, 200);
    await_line(&t, &kept, "cancelled");
    eventually("its place is free", || run(&t, "respond").status == 200);
    let silent = run(&t, "keep");
    assert_eq!(silent.status, 504);
    await_line(&t, &silent, "cancelled");
}

#[test]
fn the_end_of_the_event_loop_fails_every_exchange_with_its_cause() {
    let gate = Gate::start();
    let t = scripted(&format!("--maxmemory 32 {}", gate.flags()));
    for (step, cause) in [("return", "run"), ("trap", "unreachable"), ("exit", "exit"), ("allocate=64", "memory limit")]
    {
        let (mut socket, held) = (anchor(&t), gate.held());
        let answers = std::thread::scope(|scope| {
            let waiting = scope.spawn(|| run(&t, "gate&respond"));
            eventually("a request is at the gate", || gate.held() > held);
            [run(&t, step), waiting.join().unwrap()]
        });
        for answer in answers {
            assert_eq!(answer.status, 500, "{step}");
            await_line(&t, &answer, cause);
        }
        assert_eq!(socket.close_code(), 1011, "{step}");
    }
    t.run("fn update --name f --fntimeout 1");
    let mut socket = anchor(&t);
    assert_eq!(run(&t, "spin").status, 504);
    assert_eq!(socket.close_code(), 1011);
    eventually("another instance serves", || run(&t, "respond").status == 200);
}

#[test]
fn a_handshake_may_be_refused_and_a_connection_carries_the_loaders_own_bytes() {
    let t = scripted("");
    let refusal = WebSocket::handshake(&t.url("/f?head&respond=403"), &[]).unwrap_err();
    assert_eq!(refusal.status, 403);
    assert_contains(&refusal.text.to_lowercase(), "\nupgrade\nwebsocket");

    let mut socket = connect(&t, "header=x-own:1&upgrade&upgrade&respond&message=first&echo-frames&finish");
    assert_eq!(socket.accepted.header("x-own"), "1");
    assert_eq!(socket.text(), "first");
    for message in [Message::Binary(noise(3 << 20, 1)), Message::Ping(vec![1]), Message::Close(4000, "bye".into())] {
        socket.send(message.clone());
        assert!(socket.receive() == message);
    }

    let mut socket = anchor(&t);
    run(&t, &format!("respond&as={}&message=across&finish&keep", socket.accepted.header("x-exchange"))).ok();
    assert_eq!(socket.text(), "across");
    assert!(matches!(socket.receive(), Message::Close(..)));
}
