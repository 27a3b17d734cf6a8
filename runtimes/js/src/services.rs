//! Bindings for the host's optional interfaces.
#![allow(unsafe_code, reason = "generated bindings")]

wit_bindgen::generate!({ world: "services", path: "../sdk/wit" });

pub use scission::runtime::{http_client, logging, tls, zones};
