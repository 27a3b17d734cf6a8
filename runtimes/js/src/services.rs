//! Bindings for the host's `zones` and `logging` interfaces.
#![allow(unsafe_code, reason = "generated bindings")]

wit_bindgen::generate!({ world: "services", path: "../sdk/wit" });

pub use scission::runtime::{logging, zones};
