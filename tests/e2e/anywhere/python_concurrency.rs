//! Many ASGI requests in one Python instance.

use std::io::Read;

use super::python::deploy;
use crate::support::{
    Gate, Tenant, WebSocket, assert_contains, eventually, noise,
    probe::{self, await_log, instance_of, log_of},
    python::sha256,
    send_head,
};

const APPLICATION: &str = include_str!("../../python/cases/many_requests.py");

/// The WebSocket keeps requests on one instance, and answers any message with that instance's id.
fn deploy_and_connect(t: &Tenant, flags: &str) -> WebSocket {
    deploy(t, APPLICATION, &format!("--requests-per-instance 100 {flags}"));
    probe::connect(t)
}

#[test]
fn tasks_and_threads_wait_together_and_log_under_their_own_requests() {
    let (t, gate) = (Tenant::new(), Gate::start());
    let mut socket = deploy_and_connect(&t, &gate.flags());
    // A few sockets fill the default pool of threads. There are more own threads than could be pinned at once.
    let step = |index| if index < 2 { "hold_on_socket" } else { ["hold", "hold_in_thread"][index % 2] };
    let ask = |index| instance_of(&probe::send(&t, &format!("r{index}"), &format!("say,{},say", step(index))));
    assert_eq!(gate.hold(40, ask, || ()), vec![socket.ask("instance"); 40]);

    let log = probe::log(&t);
    assert!(log.iter().all(|(id, text)| text.ends_with(&format!(" {id}"))), "{log:?}");
    assert_eq!(log.len(), 40 * 6 + 19);
}

#[test]
fn a_failure_ends_only_its_request() {
    let (t, gate) = (Tenant::new(), Gate::start());
    let mut socket = deploy_and_connect(&t, &gate.flags());
    let fail = || {
        for (step, status, message) in [
            ("throw", 500, "ValueError: raised in the application"),
            ("exit", 500, "SystemExit: exited in a task"),
            ("misdeclare", 500, "Content-Length is 1000"),
            ("throw_in_callback", 200, "raised in a callback"),
        ] {
            assert_eq!(probe::send(&t, step, step).status, status);
            await_log(&t, step, message);
        }
        assert!(crate::support::request("GET", &t.url("/f?do=begin,throw"), &[], ()).is_err());
        assert_eq!(probe::send(&t, "afterwards", "answer,throw").ok(), "answered");
        await_log(&t, "afterwards", "raised in the application");

        let caller = send_head("GET", &t.url("/f?do=watch_caller"), "X-Fission-Request-Id: leaving\r\n");
        await_log(&t, "leaving", "watching");
        drop(caller);
        await_log(&t, "leaving", "the caller left");
        t.get("/f?do=close_watched_socket").ok();
    };
    let neighbours = gate.hold(2, |_| instance_of(&probe::send(&t, "neighbour", "hold")), fail);
    assert_eq!(neighbours, vec![socket.ask("instance"); 2]);
    assert_eq!(log_of(&t, "neighbour"), "");
}

#[test]
fn a_timeout_cancels_its_task_and_the_loop_turns_between_requests() {
    let t = Tenant::new();
    let mut socket = deploy_and_connect(&t, "--fntimeout 2");
    assert_eq!(probe::send(&t, "late", "hang").status, 504);
    await_log(&t, "late", "stopped");
    assert_eq!(instance_of(&probe::send(&t, "waker", "wake_ticker")), socket.ask("instance"));
    await_log(&t, "-", "ticked for waker");
}

#[test]
fn a_stream_outlasts_the_time_limit_only_with_the_flag() {
    let (t, gate) = (Tenant::new(), Gate::start());
    deploy(&t, APPLICATION, &format!("--requests-per-instance 100 --fntimeout 2 {}", gate.flags()));
    probe::assert_is_cut_short(probe::begin_stream(&t, "timed", "hang"));

    t.run("fn update --name f --streaming");
    let stream = probe::begin_stream(&t, "streamed", "hold_in_thread");
    assert_eq!(probe::send(&t, "late", "hang").status, 504);
    gate.open();
    assert_eq!(probe::finish_stream(stream)["hold_in_thread"], 200);
}

#[test]
fn the_memory_limit_fails_all_of_an_instances_requests() {
    let (t, gate) = (Tenant::new(), Gate::start());
    let mut socket = deploy_and_connect(&t, &gate.flags());
    let exhaust = || assert_eq!(probe::send(&t, "culprit", "exhaust_memory").status, 500);
    assert_eq!(gate.hold(1, |_| probe::send(&t, "held", "hold").status, exhaust), [500]);
    assert_eq!(socket.close_code(), 1011);
    ["culprit", "held"].iter().for_each(|id| await_log(&t, id, "--maxmemory"));
    t.get("/f").ok();
}

#[test]
fn bodies_stream_with_backpressure() {
    let t = Tenant::new();
    let _socket = deploy_and_connect(&t, "");
    for body in [noise(0, 1), noise(100, 2), noise(3 << 20, 3)] {
        assert_eq!(t.post("/f?do=digest", "text/plain", &body[..]).json()["digest"], sha256(&body));
    }
    let declared = t.get("/f?do=declare");
    assert_eq!((declared.header("content-length"), &*declared.text), ("8", "answered"));

    let mut stream = probe::begin_stream(&t, "flood", "flood");
    assert!(probe::await_backpressure(&t) < 60_000_000);
    let mut body = Vec::new();
    stream.read_to_end(&mut body).unwrap();
    assert_eq!(body.iter().position(|byte| *byte == b'{'), Some(60_000_000));
}

#[test]
fn work_after_the_response_still_counts_as_a_request() {
    let (t, gate) = (Tenant::new(), Gate::start());
    deploy(&t, APPLICATION, &format!("--requests-per-instance 100 {}", gate.flags()));
    assert_eq!(probe::send(&t, "first", "answer,hold,say").ok(), "answered");
    eventually("it is at the gate", || gate.held() == 1);
    t.run("fn update --name f --env-var CHANGED=1");
    gate.open();
    await_log(&t, "first", "pooled first");
}

#[test]
fn threads_are_suspended_in_generators_and_constructors() {
    let t = Tenant::new();
    deploy(&t, include_str!("../../python/cases/suspensions.py"), "--requests-per-instance 2");
    let outcomes = t.get("/f").json();
    assert_eq!(outcomes[0][0], "(1, 4, 'ended', 'still')");
    assert_eq!([&outcomes[1], &outcomes[2]], [&outcomes[0]; 2]);
}

#[test]
fn only_asgi_takes_many_requests() {
    let t = Tenant::new();
    for (name, source, form) in [
        ("view", "def main(): return 'a'", "a Flask view"),
        ("wsgi", "def app(environ, start_response): start_response('200 OK', [])", "a WSGI application"),
        ("lambda", "def handler(event, context): return 1", "a Lambda handler"),
    ] {
        let line = format!("fn create --name {name} --code f.py --requests-per-instance 2");
        assert_contains(&t.write("f.py", source).fail(&line, "one request at a time"), form);
    }
}
