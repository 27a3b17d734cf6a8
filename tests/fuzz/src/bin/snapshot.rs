//! Any bytes, rewritten for snapshots: nothing panics, and a loader that is accepted has a valid base state.
#![no_main]

use scission_rewrite::{extract_base_state, rewrite_loader};
use wasmparser::validate;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let state = extract_base_state(bytes);
    if let Ok(code) = rewrite_loader(bytes) {
        validate(&code).expect("the code is valid");
        validate(&state.expect("an accepted loader has a state")).expect("the state is valid");
    }
});
