//! A route, two versions of its function, and the canary between them.

use std::time::Duration;

use serde_json::Value;

use super::{Tenant, at_once, eventually};

/// Creates the canary `r`, which moves the route `r` from `v1` to `v2`.
pub const CREATE: &str = "canary create --httptrigger r --oldfunction v1 --newfunction v2";

/// Returns a function that answers with its name: with 404 if the URL has `probe` in it, and otherwise with `status`.
pub fn version(name: &str, status: u16) -> String {
    format!(
        "module.exports = async (c) => ({{ status: c.request.url.includes('probe') ? 404 : {status}, body: '{name}' }});"
    )
}

/// Creates the functions `v1` and `v2`, of which `v2` answers with `status`, and the route `r` to `v1`.
pub fn with_versions(status: u16) -> Tenant {
    let t = Tenant::new();
    t.write("v1.js", version("v1", 200)).run("fn create --code v1.js");
    t.write("v2.js", version("v2", status)).run("fn create --code v2.js");
    t.run("route create --name r --url /@/r --function v1");
    t
}

pub fn status(t: &Tenant) -> Value {
    t.json("canary get --name r")["status"].take()
}

pub fn functionref(t: &Tenant) -> Value {
    t.json("route get --name r")["spec"]["functionref"].take()
}

/// Waits until the canary has finished in this way, and returns its message.
#[track_caller]
pub fn await_end(t: &Tenant, expected: &str) -> String {
    await_end_under(t, expected, || std::thread::sleep(Duration::from_millis(25)))
}

/// As `await_end`, while several callers use the route. Half of their requests are a scanner's, and get 404.
#[track_caller]
pub fn await_end_under_load(t: &Tenant, expected: &str) -> String {
    await_end_under(t, expected, || {
        at_once(4, |_| ["/r", "/r?probe"].repeat(10).into_iter().for_each(|path| drop(t.get(path))));
    })
}

#[track_caller]
fn await_end_under(t: &Tenant, expected: &str, load: impl Fn()) -> String {
    eventually("the canary has finished", || {
        load();
        status(t)["status"] != "pending"
    });
    let status = status(t);
    assert_eq!(status["status"], expected, "{status}");
    status["conditions"][0]["message"].as_str().unwrap().into()
}

#[track_caller]
pub fn assert_all_go_to(t: &Tenant, function: &str) {
    assert_eq!(functionref(t)["name"], function);
    (0..20).for_each(|_| assert_eq!(t.get("/r").text, function));
}
