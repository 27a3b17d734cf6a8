//! Choosing and linking Python's native code: makers' wheels, here made up, and the wheels of the release.

use crate::support::{Server, Tenant, assert_contains, eventually, python::Index, zips};

const PROBE: &str = include_str!("../../python/extension/probe.wat");
const EMSCRIPTEN: &str = "cp314-cp314-pyemscripten_2026_0_wasm32";
const LINUX: &str = "cp314-cp314-manylinux_2_28_x86_64";
const UPDATE: &str = "fn update --name app --source-files app";

const CALL_PROBE: &str = "import flask, probe
try:
    from probe._fast import run
except ImportError:
    run = lambda throws: 'plain'
def main(): return f\"{probe.LABEL} {run('throw' in flask.request.args)}\"";

fn start(flags: &str) -> (Index, Tenant) {
    let index = Index::in_json();
    let t = Tenant::on(Server::start_with("", vec![("PIP_INDEX_URL", index.server.url.clone())]));
    t.write("app/main.py", "def main(): return ''").publish("app", &format!("--source-files app {flags}"));
    (index, t)
}

/// Makes a wheel for `NAME-VERSION`, whose module `NAME._fast` is this file.
fn native_wheel(stem: &str, extension: &[u8]) -> Vec<u8> {
    let (name, version) = stem.split_once('-').unwrap();
    let label = format!("LABEL = {stem:?}");
    let metadata = format!("Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n");
    let paths = [format!("{name}/__init__.py"), format!("{name}/_fast.abi3.so"), format!("{stem}.dist-info/METADATA")];
    let files: [(&str, &[u8]); 3] =
        [(&paths[0], label.as_bytes()), (&paths[1], extension), (&paths[2], metadata.as_bytes())];
    zips::plain(&files)
}

/// Returns the wheel's hash.
fn publish(index: &Index, stem: &str, tag: &str, extension: &[u8]) -> String {
    index.add(&format!("{stem}-{tag}.whl"), native_wheel(stem, extension), false)
}

fn assembled(text: &str) -> Vec<u8> {
    wat::parse_str(text).unwrap()
}

/// Returns what was printed.
#[track_caller]
fn assert_answers(t: &Tenant, requirements: &str, expected: &str) -> String {
    let printed = t.write("app/requirements.txt", requirements).attempt(UPDATE).succeeded().stderr;
    assert_eq!(t.get("/app").ok(), expected, "{printed}");
    printed
}

#[track_caller]
fn assert_refused(t: &Tenant, requirements: &str, part: &str) {
    t.write("app/requirements.txt", requirements).fail(UPDATE, part);
}

#[test]
fn an_emscripten_wheel_is_converted_or_refused_by_name() {
    let (index, t) = start("");
    let linux = publish(&index, "probe-1.0", LINUX, b"ELF");
    publish(&index, "probe-1.0", EMSCRIPTEN, &assembled(PROBE));
    publish(&index, "probe-0.2", EMSCRIPTEN, &assembled(&PROBE.replace("sched_yield", "fcntl")));
    publish(&index, "probe-0.1", EMSCRIPTEN, &assembled(PROBE)[..100]);
    t.write("app/main.py", CALL_PROBE);

    assert_contains(&assert_answers(&t, "probe", "probe-1.0 42"), "Used the WebAssembly wheel of probe==1.0");
    assert_eq!(t.get("/app?throw").status, 500);
    eventually("the throw is logged", || t.run("fn log --name app").contains("cannot be caught in WebAssembly"));
    assert_eq!(t.get("/app").ok(), "probe-1.0 42");

    assert_answers(&t, &format!("probe==1.0 --hash=sha256:{linux}"), "probe-1.0 plain");
    assert_contains(&assert_answers(&t, "probe==0.2", "probe-0.2 plain"), "_fast needs Emscripten's own fcntl");
    assert_refused(&t, "probe==0.1", "probe/_fast.abi3.so is not a shared library, as it is cut short");
}

#[test]
fn the_resolver_backs_up_to_code_that_runs_but_not_to_another_series() {
    let (index, t) = start("");
    publish(&index, "probe-1.0", EMSCRIPTEN, &assembled(PROBE));
    publish(&index, "probe-2.0", LINUX, b"ELF");
    for (stem, pin) in [("outer-2.0", "1.0"), ("outer-2.1", "2.0"), ("outer-3.0", "2.0")] {
        index.publish(stem, &format!("Requires-Dist: probe=={pin}"));
    }
    t.write("app/main.py", CALL_PROBE);
    assert_answers(&t, "probe", "probe-1.0 42");
    assert_contains(&assert_answers(&t, "outer<3", "probe-1.0 42"), "outer==2.0");
    t.write("app/main.py", "import probe._fast");
    assert_refused(&t, "outer", "no WebAssembly build; use outer 2.0, and the probe that it needs: 1.0");
}

#[test]
fn an_extension_that_draws_random_bytes_while_loading_rules_out_a_snapshot() {
    let (index, t) = start("--onceonly");
    publish(&index, "probe-1.0", EMSCRIPTEN, &assembled(PROBE));
    publish(&index, "probe-2.0", EMSCRIPTEN, &assembled(&PROBE.replace(";; while loading: ", "")));
    t.write("app/main.py", "import os, probe._fast\nloaded = os.urandom(8).hex()\ndef main(): return loaded");

    t.write("app/requirements.txt", "probe==1.0").run(UPDATE);
    assert_eq!(t.get("/app").ok(), t.get("/app").ok());
    t.write("app/requirements.txt", "probe==2.0").run(UPDATE);
    assert_ne!(t.get("/app").ok(), t.get("/app").ok());
}

#[test]
fn the_shipped_wheel_is_preferred_and_stands_in_for_its_own_version_only() {
    let (index, t) = start("");
    publish(&index, "regex-1.0", LINUX, b"ELF");
    publish(&index, "regex-9999.0", LINUX, b"ELF");
    let main = "import importlib.metadata, regex
def main(): return regex.sub(r'\\p{Greek}', '', 'α' + importlib.metadata.version('regex'))";
    t.write("app/main.py", main).write("app/requirements.txt", "regex").run(UPDATE);
    let version = t.get("/app").ok();
    assert!(version.starts_with("20"), "{version}");

    let (stem, pin) = (format!("regex-{version}"), format!("regex=={version}"));
    let hash = publish(&index, &stem, LINUX, b"ELF");
    let printed = assert_answers(&t, &format!("{pin} --hash=sha256:{hash}"), &version);
    assert_contains(&printed, &format!("build of {pin}, in place of the files whose hashes are given"));
    assert_refused(&t, &format!("{pin} --hash=sha256:00"), "has any of the hashes given");

    let advice = format!("regex 1.0 needs native code, and this version has no WebAssembly build; use regex {version}");
    assert_refused(&t, "regex==1.0", &format!("requirements.txt:1:1: error: {advice}"));
    assert_refused(&t, "regex==2.0", &format!("use regex {version}"));
    t.write("app/main.py", "def main(): return 'unused'");
    assert_contains(&assert_answers(&t, "regex==1.0", "unused"), &format!("warning: {advice}"));
    index.publish("outer-1.0", "Requires-Dist: regex==1.0");
    t.write("app/main.py", "import outer\ndef main(): return outer.LABEL");
    assert_contains(&assert_answers(&t, "outer", "outer-1.0"), &format!("warning: {advice}"));

    // This is what `pip install --target .` leaves.
    t.write("app/main.py", main).write("app/regex/__init__.py", "from . import _regex");
    t.write("app/regex/_regex.cpython-314-x86_64-linux-gnu.so", "ELF");
    t.write(&format!("app/{stem}.dist-info/RECORD"), "regex/_regex.cpython-314-x86_64-linux-gnu.so,,\n");
    assert_contains(&assert_answers(&t, "", &version), &format!("in place of the package's copy of {pin}"));
}

#[test]
fn a_wasi_wheel_in_the_upload_is_linked() {
    let (_index, t) = start("");
    let plain = r#"(module (@dylink.0 (mem-info))
      (import "env" "PyErr_NoMemory" (func $raise (result i32)))
      (func (export "PyInit__fast") (result i32) (call $raise)))"#;
    let name = "probe-1.0-cp310-abi3-wasi_0_0_0_wasm32.whl";
    t.write(&format!("app/{name}"), native_wheel("probe-1.0", &assembled(plain)));
    t.write("app/main.py", "def main():\n  try: import probe._fast\n  except MemoryError: return 'ran'");
    assert_answers(&t, &format!("./{name}"), "ran");

    t.write(&format!("app/{name}"), native_wheel("probe-1.0", b"ELF"));
    assert_refused(&t, &format!("./{name}"), "is not a shared library, as it is not a WebAssembly module");
}
