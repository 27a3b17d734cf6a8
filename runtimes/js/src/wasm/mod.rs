//! What the global `WebAssembly` is built on: an interpreter inside the guest, so that the function's limits and its
//! snapshot cover the modules that it runs. `library/wasm` is the other half.

mod errors;
pub mod externs;
mod garbage;
pub mod module;
pub mod store;
mod values;
