//! Any bytes, rewritten or linked: nothing panics, and a valid loader that is accepted has a valid base state.
#![no_main]

use scission_rewrite::{extract_base_state, link, rewrite_library, rewrite_loader};
use wasmparser::validate;

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let state = extract_base_state(bytes);
    let _ = (rewrite_library(bytes), link(bytes));
    if let (Ok(code), Ok(_)) = (rewrite_loader(bytes), validate(bytes)) {
        validate(&code).expect("the code is valid");
        validate(&state.expect("an accepted loader has a state")).expect("the state is valid");
    }
});
