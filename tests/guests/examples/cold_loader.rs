//! A loader that serves, but whose `warm_up` always crashes.

use scission_runtime_sdk::{Diagnostic, Loader, export_loader};
use wasip2::http::types::{Fields, IncomingRequest, OutgoingResponse, ResponseOutparam};

struct Cold;

impl Loader for Cold {
    fn warm_up() -> bool {
        std::process::abort()
    }

    fn specialize(_: &str) -> Result<(), Vec<Diagnostic>> {
        Ok(())
    }

    fn handle(_: IncomingRequest, outparam: ResponseOutparam) {
        ResponseOutparam::set(outparam, Ok(OutgoingResponse::new(Fields::new())));
    }
}

export_loader!(Cold);
