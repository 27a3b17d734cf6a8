//! Write a Scission runtime loader in Rust: implement [`Loader`], and name the type in
//! [`export_loader!`], in a `cdylib` for `wasm32-wasip1` or `wasm32-wasip2`.

mod simple;

#[doc(hidden)]
#[allow(unsafe_code, reason = "generated bindings")]
pub mod bindings {
    wit_bindgen::generate!({ world: "resumable-runtime", pub_export_macro: true });
}

pub use bindings::exports::scission::runtime::loader::{Diagnostic, Severity};
pub use simple::{Request, Response};
pub use wasip2;
use wasip2::http::types::{IncomingRequest, ResponseOutparam};

/// Where the deployment package is, read-only.
pub const PACKAGE: &str = "/userfunc/deployarchive";

/// An instance serves one function, one request at a time.
pub trait Loader {
    /// May be called before `specialize`, while the instance has no function yet, and so no files,
    /// variables or output. Return true if it did work that shortens a cold start.
    fn warm_up() -> bool {
        false
    }

    /// Called once, before any request. The entry point is empty when the user gave none.
    fn specialize(entry_point: &str) -> Result<(), Vec<Diagnostic>>;

    /// Called once, after `specialize`. Return true to have instances start from a snapshot of this one, having
    /// closed any file that is still open. Snapshots need the target `wasm32-wasip1`.
    fn suspend() -> bool {
        false
    }

    /// Called in each instance of a snapshot, in place of `specialize`. Seed random generators here.
    fn resume() {}

    /// Setting the response to `ErrorCode::InternalError` gives the caller a 500, and logs its text.
    fn handle(request: IncomingRequest, response: ResponseOutparam);
}

impl Diagnostic {
    /// An error that has no place.
    pub fn error(message: impl ToString) -> Self {
        Self { severity: Severity::Error, message: message.to_string(), file: String::new(), line: 0, column: 0 }
    }

    /// The file is relative to the package. Lines and columns count from 1, and 0 is unknown.
    pub fn at(self, file: impl ToString, line: u32, column: u32) -> Self {
        Self { file: file.to_string(), line, column, ..self }
    }
}

/// The preview 1 adapter's handles are those of the instance that was copied.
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
