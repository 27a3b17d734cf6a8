//! What the binary carries of languages: the built-in environments, and the project that starts a new one.

/// Each is a bundle's zip.
pub static EMBEDDED: [&[u8]; 2] =
    [include_bytes!(concat!(env!("OUT_DIR"), "/nodejs.zip")), include_bytes!(concat!(env!("OUT_DIR"), "/wasm.zip"))];

/// The names and manifests of those that `cargo xtask bundle` makes.
pub const SEPARATE: [(&str, &str); 2] =
    [("python", include_str!("../python/bundle.json")), ("go", include_str!("../go.json"))];

/// Stands for the new language's name, in the template's paths and files.
pub const TEMPLATE_NAME: &str = "LANGUAGE";

pub const TEMPLATE_STEPS: &str = "Write the language in its src, and then, in that directory:
  cargo build --release --target wasm32-wasip1
  cp target/wasm32-wasip1/release/*.wasm bundle
  scission env pack bundle
  scission env verify LANGUAGE.zip";

/// By path. It has this release's SDKs in it, so it needs nothing of Scission's source.
pub const TEMPLATE: [(&str, &str); 20] = [
    (".gitignore", "/target\n/bundle/*.wasm\n/*.zip\n"),
    ("Cargo.toml", include_str!("../template/Cargo.toml.in")),
    ("bundle/bundle.json", include_str!("../template/bundle.json")),
    ("src/builder.rs", include_str!("../template/builder.rs")),
    ("src/loader.rs", include_str!("../template/loader.rs")),
    ("conformance/good/main.LANGUAGE", include_str!("../template/good.txt")),
    ("conformance/bad/main.LANGUAGE", include_str!("../template/bad.txt")),
    ("sdk/builder/Cargo.toml", include_str!("../../builders/sdk/Cargo.toml")),
    ("sdk/builder/src/lib.rs", include_str!("../../builders/sdk/src/lib.rs")),
    ("sdk/builder/wit/builder.wit", include_str!("../../builders/sdk/wit/builder.wit")),
    ("sdk/runtime/Cargo.toml", include_str!("../../runtimes/sdk/Cargo.toml")),
    ("sdk/runtime/src/lib.rs", include_str!("../../runtimes/sdk/src/lib.rs")),
    ("sdk/runtime/src/concurrent.rs", include_str!("../../runtimes/sdk/src/concurrent.rs")),
    ("sdk/runtime/src/simple.rs", include_str!("../../runtimes/sdk/src/simple.rs")),
    ("sdk/runtime/wit/runtime.wit", include_str!("../../runtimes/sdk/wit/runtime.wit")),
    ("sdk/runtime/wit/crypto.wit", include_str!("../../runtimes/sdk/wit/crypto.wit")),
    ("sdk/runtime/wit/intl.wit", include_str!("../../runtimes/sdk/wit/intl.wit")),
    ("sdk/runtime/wit/tls.wit", include_str!("../../runtimes/sdk/wit/tls.wit")),
    ("sdk/runtime/wit-concurrent/concurrent.wit", include_str!("../../runtimes/sdk/wit-concurrent/concurrent.wit")),
    ("sdk/runtime/wit-concurrent/deps/poll.wit", include_str!("../../runtimes/sdk/wit-concurrent/deps/poll.wit")),
];
