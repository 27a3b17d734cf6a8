//! Requests and responses over HTTP/2, by prior knowledge.

use crate::support::{
    Tenant,
    http2::{FUNCTION, play},
};

#[test]
fn a_function_sees_the_same_request_over_either_version_and_its_responses_are_valid() {
    let t = Tenant::new();
    t.deploy("f", FUNCTION, "--concurrency 1 --requests-per-instance 1");
    play(&t, "sameRequest", "f");
    play(&t, "responses", "");
    play(&t, "queuedUploads", "");
}

#[test]
#[ignore = "slow: builds a Go function"]
fn python_and_go_see_the_same_request_over_either_version() {
    let t = Tenant::new();
    for (name, source) in
        [("py", include_str!("../../http2/describe.py")), ("go", include_str!("../../http2/describe.go"))]
    {
        t.write(&format!("describe.{name}"), source).publish(name, &format!("--code describe.{name}"));
        play(&t, "sameRequest", name);
    }
}
