//! A flood of requests that are each too short to be interrupted.

use std::{
    io::{Read, Write},
    net::TcpStream,
    time::{SystemTime, UNIX_EPOCH},
};

use crate::support::{HELLO, Server, Tenant, send_head};

/// Works for about a millisecond, and answers with the time, by which requests can be put in order.
const STAMP: &str = "module.exports = () => {
    for (let left = 2e4; left > 0; left--);
    return { status: 200, body: `${Date.now()}` };
}";
const CLOSE: &str = "Connection: close\r\n";

fn stamp_of(mut caller: TcpStream) -> u128 {
    let mut answer = String::new();
    caller.read_to_string(&mut answer).unwrap();
    assert!(answer.starts_with("HTTP/1.1 200"), "{answer}");
    answer.lines().last().unwrap().parse().unwrap()
}

#[test]
fn a_request_goes_ahead_of_another_namespaces_flood() {
    const FLOOD: usize = 300;
    let flooded = Tenant::on(Server::start(""));
    let quiet = flooded.neighbour();
    for tenant in [&flooded, &quiet] {
        tenant.deploy("f", STAMP, "");
        tenant.get("/f").ok();
    }
    let count_served_ahead = |()| {
        let mut flood: Vec<_> = (0..FLOOD).map(|_| send_head("GET", &flooded.url("/f"), CLOSE)).collect();
        stamp_of(flood.remove(0));
        let caller = send_head("GET", &quiet.url("/f"), CLOSE);
        let wait = SystemTime::now().duration_since(UNIX_EPOCH).unwrap().as_millis()..stamp_of(caller);
        flood.into_iter().map(stamp_of).filter(|stamp| wait.contains(stamp)).count()
    };
    // The median is judged, because the system may pause the thread that has the quiet request.
    let mut ahead = [(); 5].map(count_served_ahead);
    ahead.sort_unstable();
    assert!(ahead[2] < FLOOD / 5, "so many of {FLOOD} requests went first: {ahead:?}");
}

#[test]
fn a_flood_of_functions_that_wait_for_their_bodies_and_call_another_is_answered_in_full() {
    let t = Tenant::on(Server::start(""));
    let neighbour = t.neighbour();
    neighbour.deploy("f", HELLO, "");
    t.deploy("stamp", STAMP, "");
    let relay = "module.exports = async () => {
        const response = await fetch('http://stamp.function.internal');
        return { status: response.status, body: await response.text() };
    }";
    t.deploy("f", relay, "");
    let headers = format!("{CLOSE}Content-Length: 1\r\n");
    let mut flood: Vec<_> = (0..100).map(|_| send_head("POST", &t.url("/f"), &headers)).collect();
    assert_eq!(neighbour.get("/f").ok(), "hello");
    flood.iter_mut().for_each(|caller| caller.write_all(b"x").unwrap());
    assert_eq!(neighbour.get("/f").ok(), "hello");
    assert_eq!(flood.into_iter().map(stamp_of).count(), 100);
}
