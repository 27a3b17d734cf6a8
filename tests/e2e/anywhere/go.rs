//! The go environment's story. single_process has the rest, since each builder pod unpacks a large bundle.

use std::{
    sync::atomic::{AtomicBool, Ordering::SeqCst},
    time::Duration,
};

use crate::support::{Tenant, assert_contains, at_once, eventually, within};

/// It gets only the CPU that the other tests leave.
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

#[test]
fn errors_show_at_upload_and_optimised_code_follows_with_no_failed_request() {
    let t = Tenant::new();
    t.write("golang.yaml", GOLANG_YAML).run("env create -f golang.yaml");
    let printed =
        t.write("blah.go", BLAH.replace(", calls)", ", cals)")).fail("function create --code blah.go", "did not build");
    assert_contains(&printed, "blah.go:12:22: error: undefined: cals");
    t.write("blah.go", BLAH).run("function update --code blah.go");
    t.run("route create --function blah --url /@/blah");

    let has_swapped = AtomicBool::new(false);
    at_once(2, |index| {
        within(OPTIMISING, "the optimised code serves", || {
            assert!(t.get("/blah").ok().starts_with("é "));
            std::thread::sleep(Duration::from_millis(100));
            let has_seen = index == 0 && t.run("fn log --name blah").contains("optimised code has replaced");
            has_swapped.fetch_or(has_seen, SeqCst) || has_seen
        });
    });
    eventually("an instance is reused", || t.get("/blah").ok() != "é 1");
}
