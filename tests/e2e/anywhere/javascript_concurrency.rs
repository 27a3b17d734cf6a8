//! JavaScript's forms of function, when an instance serves many requests at once.

use std::io::Write;

use crate::support::{
    Answer, Gate, Tenant, WebSocket, eventually, noise,
    probe::{await_log, log_of},
    send_head,
};

const SERVER: &str = include_str!("../../fixtures/shared-server.js");
const ID: &str = "x-fission-request-id";

/// Asks the shared server for a route, in a request whose id is the route's name.
fn ask(t: &Tenant, route: &str) -> Answer {
    t.send("GET", &format!("/f/{route}"), &[(ID, route)], ())
}

#[test]
fn each_form_keeps_overlapping_requests_apart_and_waits_for_a_body_without_blocking() {
    let t = Tenant::new();
    for form in ["fission", "callback", "node", "lambda", "worker"] {
        let gate = Gate::start();
        let flags = format!("--entrypoint f.{form} --requests-per-instance 10 {}", gate.flags());
        match form {
            "fission" => t.deploy("f", include_str!("../../fixtures/overlapping-forms.js"), &flags),
            _ => drop(t.run(&format!("fn update --name f {flags}"))),
        }
        let mut stalled = send_head("POST", &t.url("/f"), "Content-Type: text/plain\r\nContent-Length: 900000\r\n");
        stalled.write_all(b"a start").unwrap();
        let lengths = [1, 2, 70_000, 300_000];
        let post = |index: usize| {
            let tag = format!("{form}-{index}");
            let headers = [(ID, tag.as_str()), ("content-type", "text/plain")];
            (t.send("POST", &format!("/f?tag={tag}"), &headers, "x".repeat(lengths[index])).ok(), tag)
        };
        for ((answer, tag), length) in gate.hold(lengths.len(), post, || ()).into_iter().zip(lengths) {
            assert_eq!(answer, format!("{tag} {length}"));
            await_log(&t, &tag, &tag);
            assert_eq!(log_of(&t, &tag), tag);
        }
    }
}

#[test]
fn a_stream_waits_for_its_reader_and_stops_when_that_leaves() {
    let t = Tenant::new();
    t.deploy("f", include_str!("../../fixtures/endless-streams.js"), "--entrypoint f.piped --requests-per-instance 2");
    for (form, id) in [("piped", "piped"), ("iterable", "iterable"), ("worker", "busy"), ("worker", "quiet")] {
        t.run(&format!("fn update --name f --entrypoint f.{form}"));
        let caller = send_head("GET", &t.url(&format!("/f?{id}")), &format!("{ID}: {id}\r\n"));
        await_log(&t, id, "waiting for the reader");
        assert!(!log_of(&t, id).contains("stopped"));
        drop(caller);
        await_log(&t, id, "stopped");
    }
    await_log(&t, "quiet", "aborted");
}

#[test]
fn work_and_its_failures_belong_to_the_request_that_started_them() {
    let t = Tenant::new();
    t.deploy("f", SERVER, "");
    let _socket = WebSocket::connect(&t.url("/f"));
    std::thread::scope(|scope| {
        let poll = scope.spawn(|| ask(&t, "poll"));
        await_log(&t, "poll", "polling");
        for route in ["microtask", "tick", "rejection"] {
            assert_eq!(ask(&t, route).status, 500, "{route}");
            await_log(&t, route, "Error: on purpose");
        }
        assert_eq!(ask(&t, "strayRejection").ok(), "answered");
        ask(&t, "publish").ok();
        assert_eq!(poll.join().unwrap().ok(), "news");
    });
    await_log(&t, "poll", "finished");
    assert_eq!(log_of(&t, "poll"), "polling\nnoted\nfinished");
    assert_eq!(log_of(&t, "publish"), "published");
}

#[test]
fn a_server_streams_both_ways_and_queues_only_so_much() {
    let t = Tenant::new();
    t.deploy("f", SERVER, "");
    let body = noise(3 << 20, 1);
    assert!(t.post("/f/echo", "application/octet-stream", &body).bytes == body);

    let mut caller = send_head("POST", &t.url("/f/upload"), &format!("{ID}: upload\r\nContent-Length: 900000\r\n"));
    caller.write_all(b"a start").unwrap();
    await_log(&t, "upload", "receiving");
    drop(caller);
    // This is Node's order.
    await_log(&t, "upload", "aborted,response closed,ECONNRESET");

    assert_eq!(t.send("GET", "/f/large", &[(ID, "large"), ("mib", "24")], ()).bytes.len(), 24 << 20);
    await_log(&t, "large", "unsent: 0");
    let _unread = send_head("GET", &t.url("/f/large"), &format!("{ID}: unread\r\nmib: 200\r\n"));
    await_log(&t, "unread", "wait for the 'drain' event");
}

#[test]
fn silent_work_after_a_servers_response_gives_up_its_place_and_still_runs() {
    let (t, gate) = (Tenant::new(), Gate::start());
    t.deploy("f", SERVER, &format!("--concurrency 1 {}", gate.flags()));
    ask(&t, "afterwork").ok();
    eventually("the work is at the gate", || gate.held() == 1);
    eventually("another request is served", || t.post("/f/echo", "text/plain", "hello").text == "hello");
    gate.open();
    await_log(&t, "afterwork", "saved");
}
