//! A dependency may import a module that WASI lacks, as long as it does not use it.

use serde_json::json;

use crate::support::{
    Server, Tenant,
    python::{Index, wheel},
};

#[test]
fn a_dependency_fails_when_it_uses_an_absent_module_and_keeps_its_fallbacks() {
    let index = Index::in_json();
    let files = [("a/__init__.py", include_str!("../../python/cases/absent_modules.py")), ("locks.py", "import fcntl")];
    index.add("a-1.0-py3-none-any.whl", wheel("a-1.0", "", &files), false);
    let t = Tenant::on(Server::start(&format!("--registry pypi={}", index.server.url)));
    t.write("app/requirements.txt", "a").write("app/main.py", "import a\ndef main(): return a.report()");
    t.publish("app", "--source-files app");

    let uses = [
        "fcntl.flock cannot be used, because WebAssembly's Python has no fcntl",
        "ctypes.util.find_library cannot be used, because WebAssembly's Python has no ctypes",
        "mmap.PAGESIZE cannot be used, because WebAssembly's Python has no mmap",
        "ctypes.Structure cannot be used, because WebAssembly's Python has no ctypes",
    ];
    let fallbacks = json!([null, null, null, null, null, null]);
    let expected = json!({ "fallbacks": fallbacks, "questions": [false, false, false], "uses": uses });
    assert_eq!(t.get("/app").json(), expected);

    t.write("app/main.py", "import mmap\ndef main(): pass");
    t.fail("fn update --name app --source-files app", "WebAssembly's Python has no mmap");
}
