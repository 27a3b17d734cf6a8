//! The main use of the go environment, and the two compiles of a large module such as Go makes. The other Go tests are
//! in single_process, because on a cluster each builder pod has to unpack a large bundle.

use std::{
    sync::atomic::{AtomicBool, Ordering::SeqCst},
    time::Duration,
};

use crate::support::{Tenant, assert_contains, at_once, eventually, guest, within};

/// The optimising compile has the lowest priority, so it gets only the CPU that the other tests leave.
const OPTIMISING: Duration = Duration::from_secs(1800);
const GOLANG_YAML: &str = r#"type: Environment
metadata:
  name: go
spec:
  runtimeImage: fission/go-runtime
  builderImage: fission/go-builder
  buildCommand:
    - "/build.sh"
  fileExtentions:
    - go
"#;
const BLAH: &str = "package main

import (
\t\"fmt\"
\t\"net/http\"
)

var calls int

func Handler(w http.ResponseWriter, r *http.Request) {
\tcalls++
\tfmt.Fprint(w, \"é \", calls)
}
";

/// Returns a tenant whose Go function answers at `/blah`.
fn upload_with_an_error_and_mend() -> Tenant {
    let t = Tenant::new();
    t.write("golang.yaml", GOLANG_YAML).run("env create -f golang.yaml");
    let printed =
        t.write("blah.go", BLAH.replace(", calls)", ", cals)")).fail("function create --code blah.go", "did not build");
    assert_contains(&printed, "blah.go:12:22: error: undefined: cals");
    t.write("blah.go", BLAH).run("function update --code blah.go");
    t.run("route create --function blah --url /@/blah");
    t
}

/// Calls the function from two threads until its optimised code serves. Every answer must begin with `start`.
fn call_until_optimised(t: &Tenant, name: &str, start: &str) {
    let has_swapped = AtomicBool::new(false);
    at_once(2, |index| {
        within(OPTIMISING, "the optimised code serves", || {
            assert!(t.get(&format!("/{name}")).ok().starts_with(start));
            // The pause leaves some CPU for the compile.
            std::thread::sleep(Duration::from_millis(100));
            let has_seen =
                index == 0 && t.run(&format!("fn log --name {name}")).contains("optimised code has replaced");
            has_swapped.fetch_or(has_seen, SeqCst) || has_seen
        });
    });
}

/// A small program is padded until the platform counts it as large, so both compiles are cheap.
#[test]
fn a_large_module_starts_on_quick_code_and_optimised_code_follows() {
    let t = Tenant::new();
    // This begins a custom section that has an empty name and 2 MiB of content.
    let section = vec![0, 0x81, 0x80, 0x80, 0x01, 0];
    t.write("large.wasm", [std::fs::read(guest("cgi")).unwrap(), section, vec![0; 2 << 20]].concat());
    t.publish("large", "--code large.wasm");
    call_until_optimised(&t, "large", "GET|");
    assert!(t.get("/large").ok().starts_with("GET|"));
}

#[test]
fn errors_show_at_upload_and_the_mended_function_answers() {
    assert!(upload_with_an_error_and_mend().get("/blah").ok().starts_with("é "));
}

#[test]
#[ignore = "slow: run by `cargo xtask test full`"]
fn errors_show_at_upload_and_optimised_code_follows_with_no_failed_request() {
    let t = upload_with_an_error_and_mend();
    call_until_optimised(&t, "blah", "é ");
    eventually("an instance is reused", || t.get("/blah").ok() != "é 1");
}
