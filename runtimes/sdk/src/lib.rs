//! Write a Scission runtime loader in Rust: implement [`Loader`], and name the type in
//! [`export_loader!`], in a `cdylib` for `wasm32-wasip1` or `wasm32-wasip2`.
//!
//! [`tls`], [`http_client`], [`crypto`], [`intl`], [`zones`], [`state`] and [`logging`] are the host's optional interfaces.
//! A loader imports only the functions that it calls. [`concurrent`] lets an instance serve many requests at once, and
//! WebSockets.

pub mod concurrent;
mod simple;

#[doc(hidden)]
#[allow(unsafe_code, reason = "generated bindings")]
pub mod bindings {
    wit_bindgen::generate!({ world: "resumable-runtime", pub_export_macro: true });
}

#[allow(unsafe_code, reason = "generated bindings")]
mod services {
    wit_bindgen::generate!({ world: "services" });
}

pub use bindings::exports::scission::runtime::loader::{Diagnostic, Severity};
pub use services::scission::runtime::{crypto, http_client, intl, logging, state, tls, zones};
pub use simple::{Request, Response};
pub use wasip2;
use wasip2::http::types::{IncomingRequest, ResponseOutparam};

/// The directory where the deployment package is mounted, read-only.
pub const PACKAGE: &str = "/userfunc/deployarchive";

/// Loads a function and handles its requests. An instance serves one function, and one request at a time unless the
/// loader is also a [`concurrent::Server`].
pub trait Loader {
    /// Does start-up work that is the same for every function. The host may call this before `specialize`, when the
    /// instance has no function yet, and so no files, environment variables or output. Return true if the work shortens
    /// a cold start.
    fn warm_up() -> bool {
        false
    }

    /// Loads the function. The host calls this once, before any request. The entry point is empty if the user gave
    /// none.
    fn specialize(entry_point: &str) -> Result<(), Vec<Diagnostic>>;

    /// Prepares for a snapshot. The host calls this once, after `specialize`. To have new instances start from a
    /// snapshot of this one, close every open file and return true. Snapshots need the target `wasm32-wasip1`.
    fn suspend() -> bool {
        false
    }

    /// The host calls this instead of `specialize` in each instance that starts from a snapshot. Reseed random
    /// generators here.
    fn resume() {}

    /// Handles one request. If you set the response to `ErrorCode::InternalError`, the caller gets a 500 and the
    /// error's text is logged.
    fn handle(request: IncomingRequest, response: ResponseOutparam);
}

impl Diagnostic {
    /// Creates an error with no source location.
    pub fn error(message: impl ToString) -> Self {
        Self { severity: Severity::Error, message: message.to_string(), file: String::new(), line: 0, column: 0 }
    }

    /// Sets the source location. The file is relative to the package. Lines and columns start at 1; 0 means unknown.
    pub fn at(self, file: impl ToString, line: u32, column: u32) -> Self {
        Self { file: file.to_string(), line, column, ..self }
    }
}

/// Resets the preview 1 adapter, whose handles belong to the instance that the snapshot was taken from.
#[doc(hidden)]
#[allow(unsafe_code, reason = "an import")]
pub fn forget_handles() {
    #[cfg(all(target_os = "wasi", target_env = "p1"))]
    {
        #[link(wasm_import_module = "wasi_snapshot_preview1")]
        unsafe extern "C" {
            safe fn reset_adapter_state();
        }
        reset_adapter_state();
    }
}

/// Exports a type that implements [`Loader`] as the component's loader and HTTP handler.
#[macro_export]
macro_rules! export_loader {
    ($loader:ty) => {
        #[allow(unsafe_code, reason = "generated bindings")]
        const _: () = {
            use $crate::wasip2::{self, http::types};

            struct Exports;

            impl $crate::bindings::exports::scission::runtime::loader::Guest for Exports {
                fn specialize(entry_point: String) -> Result<(), Vec<$crate::Diagnostic>> {
                    <$loader as $crate::Loader>::specialize(&entry_point)
                }
            }

            impl $crate::bindings::exports::scission::runtime::spare::Guest for Exports {
                fn warm_up() -> bool {
                    <$loader as $crate::Loader>::warm_up()
                }
            }

            impl $crate::bindings::exports::scission::runtime::snapshots::Guest for Exports {
                fn suspend() -> bool {
                    cfg!(target_env = "p1") && <$loader as $crate::Loader>::suspend()
                }

                fn resume() {
                    $crate::forget_handles();
                    <$loader as $crate::Loader>::resume()
                }
            }

            impl wasip2::exports::http::incoming_handler::Guest for Exports {
                fn handle(request: types::IncomingRequest, response: types::ResponseOutparam) {
                    <$loader as $crate::Loader>::handle(request, response)
                }
            }

    $crate::bindings::export!(Exports with_types_in $crate::bindings);
    wasip2::http::proxy::export!(Exports with_types_in wasip2);
        };
    };
}
