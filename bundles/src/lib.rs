//! The built-in environments that are embedded in the binary, each as a bundle's zip.

pub static EMBEDDED: [&[u8]; 2] =
    [include_bytes!(concat!(env!("OUT_DIR"), "/nodejs.zip")), include_bytes!(concat!(env!("OUT_DIR"), "/wasm.zip"))];

/// The names and manifests of those that `cargo xtask bundle` makes.
pub const SEPARATE: [(&str, &str); 2] =
    [("python", include_str!("../python/bundle.json")), ("go", include_str!("../go.json"))];
