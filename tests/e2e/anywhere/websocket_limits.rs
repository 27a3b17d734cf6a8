//! What the host does for the WebSockets of a WASI function, whatever its language.

use std::{io::ErrorKind, time::Duration};

use crate::support::{
    Gate, HELLO, Message, Tenant, WebSocket, assert_contains, eventually, guest,
    probe::{self, await_log, instance_of},
};

const MIB: usize = 1 << 20;
/// The first bytes of frames.
const BINARY: u8 = 0x82;
const FIRST_FRAGMENT: u8 = 0x02;
const LAST_FRAGMENT: u8 = 0x80;

#[test]
fn an_instances_websockets_and_requests_reach_each_other() {
    let t = Tenant::new();
    let (mut first, mut second) = (probe::deploy_and_connect(&t, ""), probe::connect(&t));
    assert_eq!([first.ask("from the first"), second.text()], ["from the first"; 2]);
    t.get("/f?do=broadcast:news").ok();
    assert_eq!([first.text(), second.text()], ["news"; 2]);

    first.send(Message::Ping(b"there?".into()));
    assert_eq!(first.receive(), Message::Pong(b"there?".into()));
    first.send(Message::Binary(vec![7; MIB]));
    assert_eq!(first.text(), "1048576 bytes");
    first.send(Message::Close(4000, "done".into()));
    assert_eq!(
        [first.receive(), first.receive()],
        [(4000, "done"), (1006, "")].map(|(code, reason)| Message::Close(code, reason.into()))
    );
    drop(probe::connect(&t));
    eventually("the function sees that both have gone", || second.ask("sockets") == "1");

    let refused = WebSocket::handshake(&t.url("/f"), &[("authorization", "wrong")]).unwrap_err();
    assert_eq!((refused.status, &*refused.text), (403, "no"));
}

#[test]
fn a_function_that_accepts_no_websocket_gives_501_and_goes_on_serving() {
    let t = Tenant::new();
    t.deploy("handler", HELLO, "");
    t.deploy("shared", HELLO, "--requests-per-instance 2");
    t.publish("component", &format!("--code {}", guest("component")));
    for path in ["/handler", "/shared", "/component"] {
        let refused = WebSocket::handshake(&t.url(path), &[]).unwrap_err();
        assert_eq!(refused.status, 501, "{path}");
        assert_contains(&refused.text, "WebSocket");
        t.get(path).ok();
    }
}

#[test]
fn at_a_limit_of_one_an_instance_holds_many_websockets_and_still_one_request() {
    let (t, gate) = (Tenant::new(), Gate::start());
    t.deploy("f", probe::SOURCE, &format!("--requests-per-instance 1 {}", gate.flags()));
    t.get("/f").ok();
    let (mut first, mut second) = (probe::connect(&t), probe::connect(&t));
    let instance = first.ask("instance");
    assert_eq!(second.ask("instance"), instance);
    let another = || {
        assert_ne!(instance_of(&t.get("/f")), instance);
        assert_eq!([first.ask("meanwhile"), second.text()], ["meanwhile"; 2]);
    };
    assert_eq!(gate.hold(1, |_| instance_of(&t.get("/f?do=hold")), another), [&*instance]);
}

#[test]
fn a_quiet_websocket_outlasts_the_time_limit_and_keeps_its_instance() {
    let t = Tenant::new();
    let mut socket = probe::deploy_and_connect(&t, "--fntimeout 2 --idletimeout 1");
    // The socket must outlast both timeouts. There is no event to wait for, and a longer pause does no harm.
    std::thread::sleep(Duration::from_secs(4));
    assert_eq!(socket.ask("instance"), instance_of(&t.get("/f")));
}

#[test]
fn a_quiet_websocket_is_closed_at_the_idle_timeout_and_a_busy_one_at_the_greatest_duration() {
    let t = Tenant::new();
    let mut quiet = probe::deploy_and_connect(&t, "--streamingidletimeout 2 --streamingmaxduration 3");
    assert_eq!(quiet.close_code(), 1001);
    await_log(&t, quiet.accepted.header("x-fission-request-id"), "--streamingidletimeout");
    let mut busy = probe::connect(&t);
    assert_eq!(probe::chat_until_closed(&mut busy), 1001);
    await_log(&t, busy.accepted.header("x-fission-request-id"), "--streamingmaxduration");
    assert_eq!(quiet.accepted.header("x-instance"), busy.accepted.header("x-instance"));
}

#[test]
fn a_message_over_an_eighth_of_the_memory_limit_closes_only_its_websocket_with_1009() {
    let t = Tenant::new();
    let mut other = probe::deploy_and_connect(&t, "--maxmemory 32");
    // The limit is on each message, and not on their sum.
    for _ in 0..2 {
        other.send(Message::Binary(vec![0; 4 * MIB]));
        assert_eq!(other.text(), "4194304 bytes");
    }
    for frames in [&[(BINARY, 4 * MIB + 1)][..], &[(FIRST_FRAGMENT, 3 * MIB), (LAST_FRAGMENT, MIB + 1)]] {
        let mut socket = probe::connect(&t);
        // The host need not read the rest of a message that it refuses.
        let _ = frames.iter().try_for_each(|(first_byte, length)| socket.send_frame(*first_byte, &vec![0; *length]));
        assert_eq!(socket.close_code(), 1009);
        await_log(&t, socket.accepted.header("x-fission-request-id"), "--maxmemory");
    }
    eventually("the function sees that they have gone", || other.ask("sockets") == "1");
}

#[test]
fn a_slow_reader_slows_only_its_writer() {
    let t = Tenant::new();
    let (mut slow, mut other) = (probe::deploy_and_connect(&t, "--maxmemory 32"), probe::connect(&t));
    slow.send_text("flood");
    let written = probe::await_backpressure(&t);
    assert_eq!(other.ask("sockets"), "2");
    // Reading more than has been written shows that the writer goes on, and that nothing was lost.
    for index in 0..written / 60_000 + 50 {
        assert!(slow.receive() == Message::Binary(vec![index as u8; 60_000]), "message {index} is wrong");
    }
}

#[test]
fn a_writer_that_ignores_a_slow_reader_loses_that_connection_and_not_its_instance() {
    let t = Tenant::new();
    let (mut slow, mut other) = (probe::deploy_and_connect(&t, ""), probe::connect(&t));
    slow.send_text("floodHeedlessly");
    eventually("the slow reader is dropped", || other.ask("sockets") == "1");
    assert_ne!(probe::log_of(&t, slow.accepted.header("x-fission-request-id")), "");
}

#[test]
fn a_function_that_does_not_read_slows_the_sender() {
    let t = Tenant::new();
    let (mut sender, mut other) = (probe::deploy_and_connect(&t, "--maxmemory 32"), probe::connect(&t));
    assert_eq!(sender.ask("stopReading"), "stopped");
    sender.stream.get_ref().set_write_timeout(Some(Duration::from_secs(1))).unwrap();
    // This is more than the instance's memory and the system's buffers hold.
    let stalled = (0..100).try_for_each(|_| sender.send_frame(BINARY, &vec![0; MIB]));
    assert_eq!(stalled.unwrap_err().kind(), ErrorKind::WouldBlock);
    assert_eq!(other.ask("sockets"), "2");
}
