//! The life of an instance that takes many requests: its work between them, its place on the worker, and its end.

use std::{collections::HashMap, process::Command};

use crate::support::{
    GATED, Gate, Outcome, Server, Tenant, WebSocket, assert_contains, eventually,
    probe::{self, await_log, instance_of},
    request, send_head,
};

fn instances(t: &Tenant) -> u64 {
    t.server().metric("scission_instances ")
}

#[test]
fn timers_run_between_requests_and_do_not_keep_an_idle_instance() {
    let (t, gate) = (Tenant::new(), Gate::start());
    let source = format!("setInterval(() => console.log('from loading'), 100);\n{}", probe::SOURCE);
    t.deploy("f", &source, &gate.flags());
    probe::send(&t, "first", "later:hold,later:log:afterwards").ok();
    eventually("the timer's call arrives", || gate.held() == 1);
    await_log(&t, "first", "afterwards");
    eventually("the interval goes on", || probe::log_of(&t, "-").matches("from loading").count() > 10);
    assert_eq!(probe::log_of(&t, "first"), "afterwards");

    t.run("fn update --name f --idletimeout 1");
    let used = instance_of(&t.get("/f"));
    eventually("the instances are dropped", || instances(&t) == 0);
    assert_ne!(instance_of(&t.get("/f")), used);
}

#[test]
fn an_idle_instance_costs_no_cpu() {
    let t = Tenant::new();
    let _first = probe::deploy_and_connect(&t, "");
    let _others = [(); 50].map(|()| probe::connect(&t));
    t.get("/f").ok();
    t.server().process.await_rest();
}

#[test]
fn an_idle_python_instance_costs_no_cpu() {
    let t = Tenant::new();
    t.write("f.py", include_str!("../../python/cases/many_requests.py"));
    t.publish("f", "--code f.py --requests-per-instance 100");
    let _sockets = [(); 20].map(|()| probe::connect(&t));
    t.get("/f?do=say").ok();
    t.server().process.await_rest();
}

#[test]
fn work_between_requests_has_the_functions_limits() {
    let t = Tenant::new();
    t.deploy("f", probe::SOURCE, "--fntimeout 3 --maxmemory 32 --maxcpu 100");
    probe::send(&t, "counter", "later:countRunning:1500").ok();
    await_log(&t, "counter", "ran for");
    // A tenth of a core allows 150 of those milliseconds, and a short burst. A loaded machine can only give it fewer.
    let ran: u32 = probe::log_of(&t, "counter").trim_start_matches("ran for ").parse().unwrap();
    assert!(ran < 600, "{ran}");

    for (step, flag) in [("keep:64", "--maxmemory"), ("spin", "--fntimeout")] {
        t.get(&format!("/f?do=later:{step}")).ok();
        eventually("the log says why the instance has gone", || t.run("fn log --name f").contains(flag));
        eventually("the instance has gone", || instances(&t) == 0);
    }
}

#[test]
fn work_after_a_response_counts_as_its_request_until_the_time_limit() {
    let t = Tenant::new();
    let source = "let count = 0;
    export default { fetch(request, env, context) {
        if (request.url.endsWith('linger')) context.waitUntil(new Promise((resolve) => setTimeout(resolve, 600_000)));
        return new Response(String(++count));
    } }";
    t.deploy("f", source, "--requests-per-instance 2 --concurrency 1");
    assert_eq!(t.get("/f?linger").ok(), "1");
    assert_eq!(t.get("/f").status, 429);

    t.deploy("brief", source, "--requests-per-instance 2 --concurrency 1 --fntimeout 2");
    assert_eq!(t.get("/brief?linger").ok(), "1");
    eventually("the same instance takes another", || t.get("/brief").text == "2");
}

#[test]
fn requests_pass_an_instance_that_is_computing() {
    let t = Tenant::new();
    t.deploy("f", probe::SOURCE, "--fntimeout 600");
    let first = instance_of(&t.get("/f"));
    let _caller = send_head("GET", &t.url("/f?do=spin"), "X-Fission-Request-Id: spinner\r\n");
    await_log(&t, "spinner", "spinning");
    assert_ne!(instance_of(&t.get("/f")), first);
}

#[test]
fn an_idle_instance_gives_way_when_the_worker_needs_room_but_one_with_a_websocket_does_not() {
    let t = Tenant::on(Server::start("--namespace-memory-mib 100"));
    t.deploy("g", probe::SOURCE, "");
    let mut socket = probe::deploy_and_connect(&t, "");
    let first = instance_of(&t.get("/f?do=keep:60"));
    let refused = t.get("/g?do=keep:60");
    assert_eq!(refused.status, 429);
    assert_contains(&refused.text, "--namespace-memory-mib");
    assert_eq!(socket.ask("instance"), first);

    drop(socket);
    eventually("there is room", || t.get("/g?do=keep:60").status == 200);
    assert_ne!(instance_of(&t.get("/f")), first);
}

#[test]
fn a_shutdown_finishes_requests_and_closes_websockets_with_1001() {
    let (t, gate) = (Tenant::new(), Gate::start());
    let mut socket = probe::deploy_and_connect(&t, &gate.flags());
    let instance = socket.ask("instance");
    let shut_down = || {
        t.server().process.terminate();
        eventually("the server stops listening", || request("GET", &t.router(), &[], ()).is_err());
        assert_eq!(socket.close_code(), 1001);
    };
    assert_eq!(gate.hold(3, |_| instance_of(&t.get("/f?do=hold")), shut_down), [&*instance; 3]);
    eventually("the server stops", || t.server_mut().process.child.try_wait().unwrap().is_some());
    assert!(t.server_mut().process.child.wait().unwrap().success());
}

#[test]
fn a_shutdown_with_only_a_websocket_open_still_closes_it_with_1001() {
    let t = Tenant::new();
    let mut socket = probe::deploy_and_connect(&t, "");
    t.server().process.terminate();
    assert_eq!(socket.close_code(), 1001);
    eventually("the server stops", || t.server_mut().process.child.try_wait().unwrap().is_some());
}

#[test]
fn an_endless_stream_does_not_hold_up_a_shutdown() {
    let (shared, gate) = (Tenant::new(), Gate::start());
    let serial = shared.neighbour();
    shared.deploy("gated", GATED, &gate.flags());
    let begin = |(t, requests): (&Tenant, u32)| {
        t.deploy("f", probe::SOURCE, &format!("--requests-per-instance {requests} --streaming --fntimeout 2"));
        probe::begin_stream(t, "stream", "tick")
    };
    let streams = [(&serial, 1), (&shared, 100)].map(begin);
    let shut_down = || {
        shared.server().process.terminate();
        streams.into_iter().for_each(probe::assert_is_cut_short);
    };
    // This answer shows that the streams ended before the server gave up waiting for its requests.
    assert_eq!(gate.hold(1, |_| shared.get("/gated?hold=1").status, shut_down), [200]);
    eventually("the server stops", || shared.server_mut().process.child.try_wait().unwrap().is_some());
}

#[test]
#[ignore = "slow: opens 10,000 connections"]
fn an_instance_holds_a_thousand_websockets_and_a_function_ten_thousand() {
    Outcome::of(Command::new("prlimit").args(["--nofile=12000:", &format!("--pid={}", std::process::id())]))
        .succeeded();
    let t = Tenant::on(Server::start("--max-connections 10100"));
    t.deploy("f", probe::SOURCE, "");
    let mut sockets: Vec<_> = (0..10_000).map(|_| probe::connect(&t)).collect();
    let mut counts = HashMap::<_, usize>::new();
    sockets.iter().for_each(|socket| *counts.entry(socket.accepted.header("x-instance")).or_default() += 1);
    assert_eq!(counts.values().max(), Some(&1000), "{counts:?}");
    assert_eq!(WebSocket::handshake(&t.url("/f"), &[]).unwrap_err().status, 429);
    t.get("/f").ok();
    sockets.pop();
    eventually("there is room for another", || WebSocket::handshake(&t.url("/f"), &[]).is_ok());
}
