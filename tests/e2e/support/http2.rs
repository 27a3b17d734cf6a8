//! The scenarios in tests/http2, which Node's HTTP/2 client plays.

use super::{Outcome, Tenant, node, repository};

pub const FUNCTION: &str = include_str!("../../http2/function.mjs");

#[track_caller]
pub fn play(t: &Tenant, scenario: &str, argument: &str) {
    let client = repository().join("tests/http2/client.mjs");
    Outcome::of(node().arg(client).args([scenario, &t.url(""), argument])).succeeded();
}
