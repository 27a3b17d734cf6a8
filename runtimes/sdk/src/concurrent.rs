//! The optional contract for many requests in one instance, and WebSockets. Implement [`Server`], and name the type in
//! [`export_server!`](crate::export_server), beside [`export_loader!`](crate::export_loader).

#[doc(hidden)]
#[allow(unsafe_code, reason = "generated bindings")]
pub mod bindings {
    wit_bindgen::generate!({
        world: "concurrent",
        path: "wit-concurrent",
        with: { "wasi:io/poll@0.2.12": wasip2::io::poll },
        pub_export_macro: true,
        export_macro_name: "export_concurrent",
    });
}

pub use bindings::{exports::scission::concurrent::server::Abilities, scission::concurrent::exchanges};

use crate::Request;

/// Serves many requests at once, from an event loop. [`Loader::handle`](crate::Loader::handle) still serves the
/// functions that take one at a time.
pub trait Server {
    /// Says what the loaded function can do. The host calls this after `specialize` or `resume`, and every instance of a
    /// function must give the same answer.
    fn describe() -> Abilities;

    /// Runs the event loop until the host drops the instance. Every wait must include [`exchanges::subscribe`]'s
    /// pollable. If this returns or panics, all of the instance's requests fail.
    fn run();
}

impl From<exchanges::Request> for Request {
    /// Parses the head. If the body did not come with it, `body` is empty, and [`exchanges::read`] has the bytes.
    fn from(request: exchanges::Request) -> Self {
        let text = |line: Option<&[u8]>| String::from_utf8_lossy(line.unwrap_or_default()).into_owned();
        let mut lines = request.head.split(|byte| *byte == b'\n');
        let (method, path) = (text(lines.next()), text(lines.next()));
        let headers = std::iter::from_fn(|| Some((text(lines.next()), lines.next()?.to_vec()))).collect();
        Self { method, path, headers, body: request.body.unwrap_or_default() }
    }
}

/// Exports a type that implements [`Server`](crate::concurrent::Server).
#[macro_export]
macro_rules! export_server {
    ($server:ty) => {
        #[allow(unsafe_code, reason = "generated bindings")]
        const _: () = {
            use $crate::concurrent::{Abilities, Server, bindings};

            struct Exports;

            impl bindings::exports::scission::concurrent::server::Guest for Exports {
                fn describe() -> Abilities {
                    <$server as Server>::describe()
                }

                fn run() {
                    <$server as Server>::run()
                }
            }

    bindings::export_concurrent!(Exports with_types_in bindings);
        };
    };
}
