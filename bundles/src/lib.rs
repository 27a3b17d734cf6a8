//! The built-in environments that are embedded in the binary, each as a bundle's zip.

pub static EMBEDDED: [&[u8]; 2] =
    [include_bytes!(concat!(env!("OUT_DIR"), "/nodejs.zip")), include_bytes!(concat!(env!("OUT_DIR"), "/wasm.zip"))];
