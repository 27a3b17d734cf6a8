//! Requests that share an instance: what ends only one of them, what ends them all, and what follows each.

use serde_json::json;

use crate::support::{
    Gate, Tenant, assert_contains, eventually,
    probe::{self, await_log, instance_of, log_of},
    send_head,
};

#[test]
fn a_timeout_ends_only_its_request_and_frees_its_place() {
    let (t, gate) = (Tenant::new(), Gate::start());
    let flags = format!("--fntimeout 2 --streaming --concurrency 2 {}", gate.flags());
    let mut socket = probe::deploy_and_connect(&t, &flags);
    // A stream is the one kind of request that can outlast its neighbour's time limit.
    let neighbour = probe::begin_stream(&t, "neighbour", "hold");
    let answer = probe::send(&t, "late", "hang");
    assert_eq!(answer.status, 504);
    assert_contains(&answer.text, "--fntimeout");

    let instance = socket.ask("instance");
    assert_eq!(instance_of(&t.get("/f")), instance);
    gate.open();
    assert_eq!(probe::finish_stream(neighbour)["instance"], instance);
    assert_contains(&log_of(&t, "late"), "time limit of 2 s");
    assert_eq!(log_of(&t, "neighbour"), "");
}

#[test]
fn an_exception_ends_only_its_request() {
    let (t, gate) = (Tenant::new(), Gate::start());
    let mut socket = probe::deploy_and_connect(&t, &gate.flags());
    let throw = || {
        for (step, message) in [("throw", "thrown in the listener"), ("throwInTimer", "thrown in a timer")] {
            assert_eq!(probe::send(&t, step, step).status, 500);
            assert_contains(&log_of(&t, step), message);
        }
        let cut_short = crate::support::request("GET", &t.url("/f?do=begin,throwInTimer"), &[], ());
        assert!(!cut_short.is_ok_and(|answer| answer.status == 200));
    };
    let neighbours = gate.hold(3, |_| instance_of(&probe::send(&t, "neighbour", "hold")), throw);
    assert_eq!(neighbours, vec![socket.ask("instance"); 3]);
    assert_eq!(log_of(&t, "neighbour"), "");
}

#[test]
fn a_caller_that_leaves_ends_only_its_request_and_the_function_is_told() {
    let (t, gate) = (Tenant::new(), Gate::start());
    let mut socket = probe::deploy_and_connect(&t, &gate.flags());
    let leave = || {
        let caller = send_head("GET", &t.url("/f?do=watchCaller,hold"), "X-Fission-Request-Id: waiting\r\n");
        eventually("it is at the gate", || gate.held() == 4);
        drop(caller);
        drop(probe::begin_stream(&t, "reading", "watchCaller,hold"));
        ["waiting", "reading"].iter().for_each(|id| await_log(&t, id, "the caller left"));
    };
    let neighbours = gate.hold(3, |_| instance_of(&probe::send(&t, "neighbour", "watchCaller,hold")), leave);
    assert_eq!(neighbours, vec![socket.ask("instance"); 3]);
    assert_eq!(log_of(&t, "neighbour"), "");
}

#[test]
fn a_guest_that_never_yields_loses_its_instance() {
    let t = Tenant::new();
    let mut socket = probe::deploy_and_connect(&t, "--fntimeout 2 --maxcpu 200");
    let first = socket.ask("instance");
    assert_eq!(probe::send(&t, "spinner", "spin").status, 504);
    assert_eq!(socket.close_code(), 1011);
    assert_ne!(instance_of(&t.get("/f")), first);
}

#[test]
fn an_exit_or_the_memory_limit_fails_all_of_an_instances_requests_and_each_is_told_why() {
    for (step, cause) in [("keep:64", "memory limit of 32 MiB; raise it with --maxmemory"), ("exit", "exit")] {
        let (t, gate) = (Tenant::new(), Gate::start());
        let mut socket = probe::deploy_and_connect(&t, &format!("--maxmemory 32 {}", gate.flags()));
        let first = socket.ask("instance");
        let stream = probe::begin_stream(&t, "streaming", "hang");
        let crash = || assert_eq!(probe::send(&t, "culprit", step).status, 500, "{step}");
        assert_eq!(gate.hold(2, |index| probe::send(&t, &format!("held-{index}"), "hold").status, crash), [500; 2]);
        probe::assert_is_cut_short(stream);
        assert_eq!(socket.close_code(), 1011);
        for id in ["culprit", "held-0", "held-1", "streaming", socket.accepted.header("x-fission-request-id")] {
            await_log(&t, id, cause);
        }
        assert_ne!(instance_of(&t.get("/f")), first);
    }
}

#[test]
fn logs_traces_and_call_depth_follow_each_of_the_requests_that_overlap() {
    let (t, gate) = (Tenant::new(), Gate::start());
    t.deploy("headers", "module.exports = ({ request }) => ({ status: 200, body: request.headers })", "");
    let mut socket = probe::deploy_and_connect(&t, &gate.flags());
    let trace = |index: usize| format!("00-{:032x}-b7ad6b7169203331-01", index + 1);
    let state = ["a", "b", "c"].map(|vendor| format!("{vendor}={}", "x".repeat(200))).join(",");
    // Every other request goes through the function twice, and so is one call deeper.
    let call = |index: usize| {
        let (id, is_relayed) = (format!("request-{index}"), index % 2 == 1);
        let rest = if is_relayed { format!("relay:after-{index}") } else { format!("hold,log:after-{index},call") };
        let headers = [("x-fission-request-id", &*id), ("traceparent", &trace(index)), ("tracestate", &state)];
        let answer = t.send("GET", &format!("/f?do=log:before-{index},{rest}"), &headers, ()).json();
        if is_relayed { answer["relay"].clone() } else { answer }
    };
    let (answers, instance) = (gate.hold(8, call, || {}), socket.ask("instance"));
    for (index, answer) in answers.iter().enumerate() {
        let id = format!("request-{index}");
        let inherited =
            ["x-fission-request-id", "traceparent", "x-fission-call-depth"].map(|name| &answer["call"][name]);
        assert_eq!(json!(inherited), json!([id, trace(index), (1 + index % 2).to_string()]));
        assert_eq!(answer["call"]["tracestate"], state);
        assert_eq!(answer["instance"], instance);
        assert_eq!(log_of(&t, &id), format!("before-{index}\nafter-{index}"));
    }
}
