//! Servers, clients and helpers that the end-to-end tests share.

mod backends;
pub mod broker;
pub mod canary;
pub mod cluster;
mod command;
mod engines;
mod gate;
pub mod go;
mod http;
pub mod http2;
pub mod issuer;
mod minio;
pub mod modules;
mod npm;
mod oci;
mod page;
pub mod probe;
pub mod puppet;
pub mod python;
mod raw;
pub mod registry;
mod server;
mod small_disk;
mod tenant;
mod websocket;
pub mod zips;

use std::{
    path::{Path, PathBuf},
    process::Command,
    sync::LazyLock,
    time::{Duration, Instant},
};

pub use backends::{Backend, Backends};
pub use command::{Outcome, Running, scission};
pub use engines::{Database, on_each_engine, on_each_engine_with};
pub use gate::{GATED, Gate, release_builds};
pub use http::{Answer, Loopback, agent, request, respond, send_head};
pub use minio::Minio;
pub use npm::{NpmProject, node};
pub use oci::OciRegistry;
pub use page::Page;
pub use server::Server;
pub use small_disk::SmallDisk;
pub use tenant::Tenant;
pub use websocket::{Message, WebSocket};

pub const HELLO: &str = "module.exports = async () => ({ status: 200, body: 'hello' });";
/// A function that answers with the request's headers, and names its method in `X-Method`.
pub const HEADERS: &str = "module.exports = ({ request: { method, headers } }) => ({ status: 200, headers: { 'x-method': method }, body: headers });";
/// A function that answers with the file or directory at `?path=`. If `?text=` is given, it first writes that there.
pub const FILES: &str = "const fs = require('fs');
module.exports = ({ request: { query: { path, text } } }) => {
    try {
        if (text) fs.writeFileSync(path, text);
        return { status: 200, body: fs.statSync(path).isDirectory() ? fs.readdirSync(path).join() : fs.readFileSync(path, 'utf8') };
    } catch (error) {
        return { status: 404, body: error.code };
    }
};";
/// How long a test waits before it fails. This is long enough for a loaded machine; no test asserts on elapsed time.
const TIMEOUT: Duration = Duration::from_secs(120);

/// The source of a JavaScript function that answers with `text`.
pub fn answering(text: &str) -> String {
    format!("module.exports = async () => ({{ status: 200, body: {text:?} }});")
}

/// Returns the path that `cargo xtask test` puts in an environment variable.
pub fn provided(variable: &str) -> PathBuf {
    std::env::var_os(variable)
        .unwrap_or_else(|| panic!("{variable} is not set; run this with `cargo xtask test`"))
        .into()
}

pub fn free_address() -> String {
    std::net::TcpListener::bind("127.0.0.1:0").unwrap().local_addr().unwrap().to_string()
}

pub fn repository() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

/// Returns the path of a module in tests/guests. The first call builds them all.
pub fn guest(name: &str) -> String {
    static BUILT: LazyLock<PathBuf> = LazyLock::new(|| {
        let target = Path::new(env!("CARGO_TARGET_TMPDIR")).parent().unwrap();
        let built = Command::new("bash").arg(repository().join("tests/guests/build.sh")).arg(target).output().unwrap();
        assert!(built.status.success(), "{}", String::from_utf8_lossy(&built.stderr));
        String::from_utf8(built.stdout).unwrap().trim().into()
    });
    let paths = [format!("{name}.wasm"), format!("examples/{name}.wasm")].map(|file| BUILT.join(file));
    paths.iter().find(|path| path.exists()).unwrap().to_str().unwrap().into()
}

/// Polls until the condition holds. `what` completes the message "gave up waiting until".
#[track_caller]
pub fn eventually(what: &str, condition: impl FnMut() -> bool) {
    within(TIMEOUT, what, condition);
}

#[track_caller]
pub fn within(timeout: Duration, what: &str, mut condition: impl FnMut() -> bool) {
    let deadline = Instant::now() + timeout;
    while !condition() {
        assert!(Instant::now() < deadline, "gave up waiting until {what}");
        std::thread::sleep(Duration::from_millis(25));
    }
}

/// Runs the work on several threads at once.
pub fn at_once<T: Send>(count: usize, work: impl Fn(usize) -> T + Sync) -> Vec<T> {
    std::thread::scope(|scope| {
        let work = &work;
        let threads: Vec<_> = (0..count).map(|index| scope.spawn(move || work(index))).collect();
        threads.into_iter().map(|thread| thread.join().unwrap()).collect()
    })
}

/// Bytes that do not compress.
pub fn noise(length: usize, seed: u64) -> Vec<u8> {
    let mut bytes = vec![0; length];
    fastrand::Rng::with_seed(seed).fill(&mut bytes);
    bytes
}

#[track_caller]
pub fn assert_contains(text: &str, part: &str) {
    assert!(text.contains(part), "expected {part:?} in:\n{text}");
}
