//! Shared libraries that a package brings, which the host links into the python environment's loader.

use crate::support::{Tenant, zips};

/// Its constructor calls a library that is listed after it.
const COUNTER: &str = r#"(module (@dylink.0 (mem-info (memory 8 0)))
  (import "env" "memory" (memory 0))
  (import "env" "__memory_base" (global $base i32))
  (import "env" "first" (func $first (result i32)))
  (global $count (mut i32) (i32.const 0))
  (global (export "label") i32 (i32.const 0))
  (data (global.get $base) "count=?\00")
  (func (export "__wasm_call_ctors") (global.set $count (call $first)))
  (func (export "next") (result i32)
    (global.set $count (i32.add (global.get $count) (i32.const 1)))
    (global.get $count)))"#;

/// Importing it raises a ValueError whose message is the label, with the next digit. It asks for a larger table
/// than the loader has.
const PROBE: &str = r#"(module (@dylink.0 (mem-info (table 1 0)) (import-info "env" "optional" binding-weak))
  (import "env" "memory" (memory 0))
  (import "env" "__indirect_function_table" (table 100000 funcref))
  (import "env" "__table_base" (global $slots i32))
  (import "env" "PyErr_SetString" (func $raise (param i32 i32)))
  (import "env" "optional" (func))
  (import "GOT.mem" "PyExc_ValueError" (global $error (mut i32)))
  (import "GOT.mem" "label" (global $label (mut i32)))
  (import "GOT.func" "next" (global $next (mut i32)))
  (import "GOT.func" "optional" (global $optional (mut i32)))
  (elem (global.get $slots) $zero)
  (func $zero (result i32) (i32.add (i32.const 48) (global.get $optional)))
  (func (export "first") (result i32) (call_indirect (result i32) (global.get $slots)))
  (func (export "PyInit_probe") (result i32)
    (i32.store8 offset=6 (global.get $label) (call_indirect (result i32) (global.get $next)))
    (call $raise (i32.load (global.get $error)) (global.get $label))
    (i32.const 0)))"#;

const MAIN: &str = "import os
from importlib.machinery import ExtensionFileLoader, ModuleSpec
def main():
    path = os.path.abspath('lib/probe.so')
    try:
        ExtensionFileLoader('probe', path).create_module(ModuleSpec('probe', None, origin=path))
    except ValueError as error:
        return f'{error} {loaded}'
loaded = os.urandom(8).hex()
main()";

const LISTING: &str = r#"{"formatVersion": 1, "libraries": ["counter.so", "lib/probe.so"]}"#;

/// Returns the flags that create a function of these files.
fn package(t: &Tenant, listing: &str, probe: &str) -> &'static str {
    let [counter, probe] = [COUNTER, probe].map(|text| wat::parse_str(text).unwrap());
    let files: [(&str, &[u8]); 4] = [
        ("main.py", MAIN.as_bytes()),
        (".scission/libraries.json", listing.as_bytes()),
        ("counter.so", &counter),
        ("lib/probe.so", &probe),
    ];
    t.write("f.zip", zips::plain(&files));
    "--env python --deployarchive f.zip"
}

#[test]
fn libraries_find_each_other_and_the_loader_and_keep_their_state_in_a_snapshot() {
    let t = Tenant::new();
    t.publish("f", &format!("{} --onceonly", package(&t, LISTING, PROBE)));
    let first = t.get("/f").ok();
    assert!(first.starts_with("count=2 "), "{first}");
    // The same random number shows that this instance began from the snapshot.
    assert_eq!(t.get("/f").ok(), first);
}

#[test]
fn a_library_that_cannot_be_linked_fails_the_upload() {
    let t = Tenant::new();
    let (listed, changed) = (|from, to| LISTING.replace(from, to), |from, to| PROBE.replace(from, to));
    let cases = [
        (LISTING.into(), changed("PyErr_SetString", "PyErr_Absent"), "lib/probe.so needs PyErr_Absent, which neither"),
        (LISTING.into(), changed("PyErr_SetString", "strlen"), "it calls strlen with other types"),
        (LISTING.into(), "(module)".into(), "lib/probe.so: it is not a WebAssembly shared library"),
        (LISTING.into(), changed("(table 1 0)", "(memory 4000000000 0)"), "do not fit in a function's memory"),
        (listed("counter.so", "../counter.so"), PROBE.into(), "cannot read the module \"../counter.so\""),
        (listed("1,", "2,"), PROBE.into(), "has format version 2, and this release reads up to 1"),
    ];
    for (index, (listing, probe, message)) in cases.into_iter().enumerate() {
        t.fail(&format!("fn create --name f{index} {}", package(&t, &listing, &probe)), message);
    }
}
