//! Write a Scission runtime loader in Rust: implement [`Loader`], and name the type in
//! [`export_loader!`], in a `cdylib` for `wasm32-wasip1` or `wasm32-wasip2`.

#[doc(hidden)]
#[allow(unsafe_code, reason = "generated bindings")]
pub mod bindings {
    wit_bindgen::generate!({ world: "runtime", pub_export_macro: true });
}

pub use bindings::exports::scission::runtime::loader::{Diagnostic, Severity};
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

    /// Setting the response to `ErrorCode::InternalError` gives the caller a 500, and logs its text.
    fn handle(request: IncomingRequest, response: ResponseOutparam);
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
