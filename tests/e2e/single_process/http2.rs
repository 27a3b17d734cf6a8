//! The limits on HTTP/2 clients.

use crate::support::{
    Server, Tenant, eventually,
    http2::{FUNCTION, play},
};

fn serving(flags: &str) -> Tenant {
    let t = Tenant::on(Server::start(flags));
    t.deploy("f", FUNCTION, "--fntimeout 600");
    t
}

#[test]
fn streams_that_stall_or_trickle_are_ended_and_slow_ones_are_served() {
    let t = serving("--client-timeout 2");
    t.deploy("single", FUNCTION, "--concurrency 1 --requests-per-instance 1 --fntimeout 600");
    play(&t, "paces", "");
}

#[test]
fn an_upload_of_tiny_frames_does_not_keep_the_buffers_that_they_came_in() {
    let t = serving("");
    t.get("/f/hello").ok();
    let before = t.server().peak_mib();
    play(&t, "interleavedUploads", "");
    let growth = t.server().peak_mib() - before;
    assert!(growth < 32, "the server grew by {growth} MiB");
}

#[test]
fn a_full_port_refuses_spare_streams_and_dismisses_clients_without_losing_a_request() {
    play(&serving("--max-connections 2 --client-timeout 600"), "fullPort", "");
}

#[test]
fn many_resets_and_a_shutdown_each_send_goaway_and_let_requests_finish() {
    let t = serving("--client-timeout 600");
    play(&t, "resets", "");
    let id = t.server().process.child.id();
    play(&t, "shutdown", &id.to_string());
    eventually("the server has stopped", || t.server_mut().process.child.try_wait().unwrap().is_some());
}
