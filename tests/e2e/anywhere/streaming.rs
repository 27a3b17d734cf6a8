//! The limits on a streamed response, in an instance of its own and in a shared one.

use std::io::Read;

use crate::support::{
    Gate, Tenant, at_once,
    probe::{self, assert_is_cut_short, await_log, begin_stream},
};

/// Runs a check on a probe that takes one request at a time, and on one that takes many.
fn on_serial_and_shared(flags: &str, check: impl Fn(&Tenant, &Gate) + Sync) {
    let first = Tenant::new();
    at_once(2, |index| {
        let (t, gate) = (first.neighbour(), Gate::start());
        t.deploy("f", probe::SOURCE, &format!("--requests-per-instance {} {flags} {}", [1, 100][index], gate.flags()));
        check(&t, &gate);
    });
}

#[test]
fn without_the_flag_a_stream_ends_at_the_time_limit() {
    on_serial_and_shared("--fntimeout 2", |t, _| {
        assert_is_cut_short(begin_stream(t, "stream", "tick"));
        await_log(t, "stream", "--fntimeout");
    });
}

#[test]
fn with_the_flag_the_time_limit_applies_only_until_the_response_begins() {
    on_serial_and_shared("--fntimeout 2 --streaming", |t, gate| {
        let stream = begin_stream(t, "stream", "hold");
        // These take long enough for a guest to be dropped, if its waiting were taken for computing.
        (0..2).for_each(|_| assert_eq!(t.get("/f?do=hang").status, 504));
        gate.open();
        assert!(probe::finish_stream(stream)["instance"].is_string());
    });
}

#[test]
fn a_quiet_stream_ends_at_the_idle_timeout_and_a_busy_one_at_the_greatest_duration() {
    on_serial_and_shared("--streamingidletimeout 2 --streamingmaxduration 4", |t, _| {
        at_once(2, |index| {
            let (step, flag) = [("hang", "--streamingidletimeout"), ("tick", "--streamingmaxduration")][index];
            assert_is_cut_short(begin_stream(t, step, step));
            await_log(t, step, flag);
        });
        t.get("/f").ok();
    });
}

#[test]
fn an_endless_stream_does_not_keep_old_code_running() {
    on_serial_and_shared("--fntimeout 2 --streaming", |t, _| {
        let stream = begin_stream(t, "stream", "tick");
        t.run("fn update --name f -e VERSION=new");
        assert_is_cut_short(stream);
    });
}

#[test]
fn a_slow_reader_slows_only_its_own_response() {
    let t = Tenant::new();
    let mut socket = probe::deploy_and_connect(&t, "--maxmemory 32");
    let mut stream = begin_stream(&t, "stream", "flood");
    let written = probe::await_backpressure(&t);
    assert_eq!(socket.ask("others go on"), "others go on");
    // Reading more than has been written shows that the writer goes on, and that nothing was lost.
    let mut block = vec![0; 60_000];
    for index in 0..written / 60_000 + 50 {
        stream.read_exact(&mut block).unwrap();
        assert!(block == vec![index as u8; 60_000], "block {index} is wrong");
    }
}
