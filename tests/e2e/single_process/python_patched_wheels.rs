//! The changes that bundles/python/native makes to the packages that it builds. These run tests/python/patched.

use crate::support::{Server, Tenant, assert_contains, python::Index, repository};

fn publish(index: &Index, name: &str, flags: &str) -> Tenant {
    let t = Tenant::on(Server::start(&format!("--registry pypi={}", index.server.url)));
    let source = repository().join("tests/python/patched").join(name);
    t.publish(name, &format!("--source-files {} {flags}", source.display()));
    t
}

#[test]
#[ignore = "slow: compiles pydantic-core"]
fn pydantic_nests_as_deep_as_on_linux() {
    let index = Index::of_real_wheels("127.0.0.1");
    let t = publish(&index, "nesting", "");
    assert_eq!(t.get("/nesting?depth=250").ok(), "250");
    assert_eq!(t.get("/nesting?depth=300").ok(), "recursion_depth_exceeded");
}

#[test]
#[ignore = "slow: needs all the wheels"]
fn instances_of_a_snapshot_make_different_keys_and_cffi_names_what_it_lacks() {
    let index = Index::in_json();
    // cffi requires this, but compiled bindings never import it.
    index.publish("pycparser-3.0", "");
    let t = publish(&index, "keys", "--onceonly");
    let answers = [(); 3].map(|()| t.get("/keys").json());
    for (one, other) in [(&answers[0], &answers[1]), (&answers[1], &answers[2])] {
        assert_eq!(one["loaded"], other["loaded"], "both instances come from one snapshot");
        for generator in 0..4 {
            assert_ne!(one["drawn"][generator], other["drawn"][generator]);
        }
    }
    assert_contains(answers[0]["refusals"][0].as_str().unwrap(), "cffi cannot call a function pointer");
    assert_contains(answers[0]["refusals"][1].as_str().unwrap(), "cffi cannot make a callback");
}
